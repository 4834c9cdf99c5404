# QGIS, for the tests and the demo. The engine has an environment of its own: see the Makefile.
name: fairspace-qgis
channels:
  - conda-forge
  - nodefaults
dependencies:
  - qgis=3.44
  - python=3.11
  - libgdal-hdf4
  - libgdal-jp2openjpeg
  - libopenblas
  - zip
  - pip
