channels:
  - conda-forge
dependencies:
  - python=3.11
  - pip
  - pip:
      # Outside this repository, put its git URL in place of these two lines.
      - --constraint ../../containers/requirements.lock
      - ../..
