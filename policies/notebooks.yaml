# Also requires the host names that Colab Enterprise, Workbench and Dataproc use.
extends: default
dns:
  features: [colab, workbench, dataproc]
