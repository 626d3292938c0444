# Tests the app in the real Electron on each system, builds the installers, and publishes them for a version's tag.
name: Build

on:
  push:
    branches: [main]
    tags: ['v*']
  pull_request:
  workflow_dispatch:

permissions:
  contents: read

concurrency:
  group: ${{ github.workflow }}-${{ github.ref }}
  cancel-in-progress: ${{ github.event_name == 'pull_request' }}

defaults:
  run:
    shell: bash

jobs:
  test:
    strategy:
      fail-fast: false
      matrix:
        os: [ubuntu-24.04, macos-15, windows-2025]
    runs-on: ${{ matrix.os }}
    timeout-minutes: 120
    steps:
      - uses: actions/checkout@v6
        with:
          persist-credentials: false
      # The oldest Node that Gesso supports. It installs its own for the rest.
      - uses: actions/setup-node@v6
        with:
          node-version: 20
      - uses: actions/cache@v5
        with:
          path: .cache/real-model
          key: real-model-${{ runner.os }}

      # Elsewhere the tests that need these tools skip, and say why.
      - name: Install the tools of the Linux tests
        if: runner.os == 'Linux'
        run: |
          sudo apt-get update -qq
          sudo apt-get install -qq --no-install-recommends xvfb qemu-user g++-aarch64-linux-gnu fonts-noto-color-emoji \
            dbus-daemon gnome-keyring
          python3 -m venv .cache/tools
          .cache/tools/bin/pip install --quiet --requirement .ci/requirements.txt
          "$CONDA/bin/conda" create --quiet --yes --prefix "$PWD/.cache/llama-server" --override-channels \
            --channel conda-forge 'llama.cpp=9222=cpu*'
          # Ubuntu otherwise denies Electron its sandbox, and ThreadSanitizer its address space.
          sudo sysctl kernel.apparmor_restrict_unprivileged_userns=0 vm.mmap_rnd_bits=28
          echo "GESSO_CHROMIUM=$(command -v google-chrome)" >> "$GITHUB_ENV"

      - run: npm run build
      - run: npm run -s gesso -- doctor
      - name: Download Electron
        run: npm exec install-electron
      - name: Test, the slow project too
        env:
          GESSO_REQUIRE_ELECTRON: '1'
          # The tests expect a CPU's results, and a hosted Mac's GPU is virtual. `gesso doctor` has tried it above.
          GGML_METAL_DEVICES: '0'
        run: ${{ runner.os == 'Linux' && 'xvfb-run --auto-servernum' || '' }} npm test -- --project=slow

  package:
    strategy:
      fail-fast: false
      matrix:
        include:
          # An old C library, so that the addon loads on old systems too.
          - name: linux-x64
            os: ubuntu-24.04
            container: node:20-bookworm
            command: linux-unpacked/resources/bin/gesso
          - name: mac-arm64
            os: macos-15
            command: mac-arm64/Gesso.app/Contents/Resources/bin/gesso
          - name: mac-x64
            os: macos-15-intel
            command: mac/Gesso.app/Contents/Resources/bin/gesso
          - name: win-x64
            os: windows-2025
            command: win-unpacked/resources/bin/gesso.cmd
    name: package (${{ matrix.name }})
    runs-on: ${{ matrix.os }}
    container: ${{ matrix.container }}
    timeout-minutes: 90
    steps:
      - uses: actions/checkout@v6
        with:
          persist-credentials: false
      - uses: actions/setup-node@v6
        with:
          node-version: 20
      - name: Check that the tag names this version
        if: github.ref_type == 'tag'
        run: test "$GITHUB_REF_NAME" = "v$(node --print 'require("./package.json").version')"
      - run: npm run package
        env:
          # The signature is ad hoc, so a pull request has no certificate to misuse.
          CSC_FOR_PULL_REQUEST: 'true'
      - name: Run the packed engine
        run: '"./release/$COMMAND" doctor'
        env:
          COMMAND: ${{ matrix.command }}
      - uses: actions/upload-artifact@v7
        with:
          name: installer-${{ matrix.name }}
          path: |
            release/*.dmg
            release/*.AppImage
            release/*.deb
            release/*.exe
          if-no-files-found: error
          compression-level: 0
          retention-days: 7

  publish:
    if: github.ref_type == 'tag'
    needs: [test, package]
    runs-on: ubuntu-24.04
    timeout-minutes: 30
    permissions:
      contents: write
    steps:
      - uses: actions/download-artifact@v8
        with:
          pattern: installer-*
          merge-multiple: true
      - name: Publish the release
        env:
          GH_TOKEN: ${{ github.token }}
          GH_REPO: ${{ github.repository }}
        run: |
          sha256sum Gesso-* > SHA256SUMS
          gh release create "$GITHUB_REF_NAME" Gesso-* SHA256SUMS --verify-tag --generate-notes \
            --notes "These installers are not signed. docs/reference/platforms.md explains the warnings."
