name: Bundle

on:
  workflow_dispatch:
  push:
    tags: ["v*"]

permissions:
  contents: read

jobs:
  bundle:
    strategy:
      fail-fast: false
      matrix:
        # A Linux bundle runs on systems no older than the one that built it.
        os: [ubuntu-22.04, windows-latest, macos-latest]
    runs-on: ${{ matrix.os }}
    timeout-minutes: 45
    env:
      UV_RUN: uv run --python 3.13 --isolated --no-default-groups --group bundle --extra boost python
    defaults:
      run:
        shell: bash
    steps:
      - uses: actions/checkout@v4
      - uses: astral-sh/setup-uv@v6
      - name: Install Qt's system libraries and a virtual screen
        if: runner.os == 'Linux'
        run: >
          sudo apt-get update && sudo apt-get install -y xvfb xdotool openbox libegl1 libgl1 libglib2.0-0 libdbus-1-3
          libfontconfig1 libxkbcommon0 libxkbcommon-x11-0 libxcb-cursor0 libxcb-icccm4 libxcb-image0 libxcb-keysyms1
          libxcb-randr0 libxcb-render-util0 libxcb-shape0 libxcb-xkb1
      - name: Install OpenMP for LightGBM and XGBoost
        if: runner.os == 'macOS'
        run: brew install libomp
      - name: Build
        run: $UV_RUN packaging/build.py
      - name: Smoke-test
        run: ${{ runner.os == 'Linux' && 'xvfb-run -a' || '' }} $UV_RUN packaging/smoke.py dist/foldwise
      - name: Make the installer
        if: runner.os == 'Windows'
        shell: pwsh
        run: |
          choco install nsis --no-progress
          & "${env:ProgramFiles(x86)}\NSIS\makensis.exe" "/DVERSION=$(uv version --short)" "/DDIST=$PWD\dist" packaging\installer.nsi
      - uses: actions/upload-artifact@v4
        with:
          name: foldwise-${{ runner.os }}
          path: dist/foldwise-*
