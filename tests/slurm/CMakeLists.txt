flagsweep_python_test(slurm SLOW RUN slurm_test.py)
flagsweep_python_test(slurm_clusters RUN clusters_test.py)
