flagsweep_tests(overnight GPU USES journal)
add_dependencies(overnight_tests flagsweep mock_cuda mock_nvidia-ml)
