name: Publish containers

on:
  release:
    types: [published]
  workflow_dispatch:
    inputs:
      registry:
        description: Registry and namespace. By default, the repository variable REGISTRY.
        required: false

permissions:
  contents: read
  packages: write

jobs:
  publish:
    runs-on: ubuntu-latest
    env:
      REGISTRY: ${{ inputs.registry || vars.REGISTRY }}
    steps:
      - uses: actions/checkout@v4
      - uses: actions/setup-python@v5
        with:
          python-version: "3.11"
      - name: Log in
        env:
          USER_NAME: ${{ secrets.REGISTRY_USER || github.actor }}
          PASSWORD: ${{ secrets.REGISTRY_PASSWORD || github.token }}
        run: |
          : "${REGISTRY:?Set the repository variable REGISTRY}"
          printenv PASSWORD | docker login "${REGISTRY%%/*}" --username "$USER_NAME" --password-stdin
      - name: Build and push
        run: containers/build.py --engine docker --registry "$REGISTRY" --push
