# A tag such as v0.2.0 builds a binary for each platform and drafts a release that holds them.
name: release

on:
  push:
    tags: ["v*"]

permissions:
  contents: read

jobs:
  build:
    strategy:
      matrix:
        include:
          # The oldest image that is offered, so that the binary runs on older glibc too.
          - { target: x86_64-unknown-linux-gnu, runner: ubuntu-22.04 }
          - { target: aarch64-unknown-linux-gnu, runner: ubuntu-22.04-arm }
          - { target: aarch64-apple-darwin, runner: macos-15 }
          - { target: x86_64-apple-darwin, runner: macos-15-intel }
    runs-on: ${{ matrix.runner }}
    env:
      TARGET: ${{ matrix.target }}
    steps:
      - uses: actions/checkout@v4
        with:
          persist-credentials: false
      - run: rustup toolchain install stable --profile minimal && rustup default stable
      - run: cargo build --release --locked --target "$TARGET"
      - name: Check that the tag names this version
        run: test "$("target/$TARGET/release/gothalo" --version)" = "gothalo ${GITHUB_REF_NAME#v}"
      - run: tar -czf "gothalo-$TARGET.tar.gz" LICENSE README.md -C "target/$TARGET/release" gothalo
      - uses: actions/upload-artifact@v4
        with:
          name: ${{ matrix.target }}
          path: gothalo-*.tar.gz
          if-no-files-found: error

  draft:
    needs: build
    runs-on: ubuntu-24.04
    permissions:
      contents: write
    steps:
      - uses: actions/download-artifact@v4
        with:
          merge-multiple: true
      - run: sha256sum gothalo-*.tar.gz > SHA256SUMS
      - run: gh release create "$GITHUB_REF_NAME" --draft --verify-tag --generate-notes gothalo-*.tar.gz SHA256SUMS
        env:
          GH_TOKEN: ${{ github.token }}
          GH_REPO: ${{ github.repository }}
