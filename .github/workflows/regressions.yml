name: Speed regressions

on:
  pull_request:
    paths: ["src/**", "benchmarks/**", asv.conf.json, meson.build]

permissions:
  contents: read

jobs:
  compare:
    runs-on: ubuntu-latest
    steps:
      - uses: actions/checkout@v5
        with:
          fetch-depth: 0
      - uses: actions/setup-python@v6
        with:
          python-version: "3.13"
      - run: sudo apt-get update && sudo apt-get install -y valgrind
      - run: pip install asv virtualenv
      - run: git branch main origin/main # asv looks for the branch of its configuration
      # HEAD is the pull request merged into its base, which is the first parent.
      - run: benchmarks/regressions HEAD^ HEAD
