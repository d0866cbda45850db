# Makes %gpuinfo and %diskinfo known to IPython; jupyter-gpuws itself loads on their first use.
# This runs in the user's namespace, so it defines no name.
get_ipython().magics_manager.register_lazy("gpuinfo", "jupyter_gpuws")  # noqa: F821
get_ipython().magics_manager.register_lazy("diskinfo", "jupyter_gpuws")  # noqa: F821
