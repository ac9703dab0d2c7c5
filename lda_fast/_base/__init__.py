"""What every layer needs: the kernels for this CPU, threads, memory, files and errors."""
