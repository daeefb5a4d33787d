name: Release

on:
  push:
    tags: ["v*"]

permissions:
  contents: read

jobs:
  bundles:
    uses: ./.github/workflows/bundles.yml
    with:
      distribution: ${{ vars.WAYARI_DISTRIBUTION }}
    secrets: inherit

  draft:
    needs: bundles
    runs-on: ubuntu-24.04
    timeout-minutes: 20
    permissions:
      contents: write
    steps:
      - uses: actions/checkout@v5
      - uses: actions/setup-node@v5
        with:
          node-version: 22
      - name: The tag must name the package's version
        run: test "$GITHUB_REF_NAME" = "v$(jq --raw-output .version package.json)"
      - uses: actions/download-artifact@v5
        with:
          path: release
          merge-multiple: true
      - run: npm pack --pack-destination release
      - name: Draft the release
        working-directory: release
        env:
          GH_TOKEN: ${{ github.token }}
        run: |
          sums=$(sha256sum -- *)
          echo "$sums" >SHA256SUMS
          awk '/^## /{ sections++; next } sections == 1' ../CHANGELOG.md >"$RUNNER_TEMP/notes.md"
          gh release create "$GITHUB_REF_NAME" --draft --verify-tag --notes-file "$RUNNER_TEMP/notes.md" -- *
