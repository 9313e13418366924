name: CI

on:
  push:
    branches: [main]
  pull_request:

permissions:
  contents: read

jobs:
  ci:
    runs-on: ubuntu-24.04
    timeout-minutes: 30
    # The formatters' output differs between releases, so CI uses those of Debian 12. The tests
    # make cgroups and namespaces, which takes privileges.
    container:
      image: debian:bookworm
      options: --privileged --init
    steps:
      - name: Install git, by which the linters list the files
        run: |
          apt-get update -qq
          apt-get install -y -qq --no-install-recommends git ca-certificates
          git config --global --add safe.directory "$GITHUB_WORKSPACE"
      - uses: actions/checkout@v4
        with:
          persist-credentials: false
      - run: .ci/run
