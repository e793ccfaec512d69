# Calls .ci/run, which installs all else that it needs. That script expects Debian, so the job runs in a container.
name: CI

on:
  push:
    branches: [main]
  pull_request:

permissions:
  contents: read

concurrency:
  group: ${{ github.workflow }}-${{ github.ref }}
  cancel-in-progress: true

jobs:
  check:
    runs-on: ubuntu-24.04
    timeout-minutes: 60
    container:
      image: debian:12
      # The tests make network and mount namespaces, and leave child processes for an init to collect.
      options: --privileged --init --shm-size=2g
    env:
      LANG: C.UTF-8
    steps:
      - name: Install git and Maven
        run: |
          apt-get update -qq
          apt-get install -qq -y --no-install-recommends ca-certificates git iproute2 maven procps python3
          git config --global --add safe.directory "$GITHUB_WORKSPACE"
      - uses: actions/checkout@v5
        with:
          # The compatibility tests read the last release from the history.
          fetch-depth: 0
          persist-credentials: false
      - uses: mamba-org/setup-micromamba@v2
        with:
          micromamba-binary-path: /usr/local/bin/micromamba
          init-shell: none
      - run: .ci/run
      - name: Keep the test reports
        if: failure()
        uses: actions/upload-artifact@v4
        with:
          name: test-reports
          path: "*/target/surefire-reports"
