flagsweep_python_test(install_manual RUN -m unittest manual_test)
flagsweep_python_test(install_schema RUN -m unittest schema_test)
flagsweep_python_test(install_package SLOW RUN -m unittest package_test)
flagsweep_python_test(install_clone SLOW RUN -m unittest clone_test)
