name: Bundles

on:
  workflow_call:
    # With none of these, the app is signed ad hoc and is not notarised.
    secrets:
      MAC_CERTIFICATE:
        description: A Developer ID Application certificate, as a base64 .p12
      MAC_CERTIFICATE_PASSWORD:
      APPLE_ID:
      APPLE_TEAM_ID:
      APPLE_APP_PASSWORD:
    inputs:
      distribution:
        description: The text of a distributor's file
        type: string
        default: ""

permissions:
  contents: read

jobs:
  bundle:
    strategy:
      fail-fast: false
      matrix:
        include:
          - { target: linux-x64, os: ubuntu-24.04 }
          - { target: linux-arm64, os: ubuntu-24.04-arm }
          - { target: mac, os: macos-15 }
    runs-on: ${{ matrix.os }}
    timeout-minutes: 60
    env:
      SIGNS: ${{ matrix.target == 'mac' && secrets.MAC_CERTIFICATE != '' }}
    steps:
      - uses: actions/checkout@v5
      - uses: actions/setup-node@v5
        with:
          node-version: 22
      - name: Install the packages and tmux
        run: npm start -- --version

      - name: Import the certificate
        if: env.SIGNS == 'true'
        env:
          CERTIFICATE: ${{ secrets.MAC_CERTIFICATE }}
          PASSWORD: ${{ secrets.MAC_CERTIFICATE_PASSWORD }}
        run: |
          keychain=$RUNNER_TEMP/signing.keychain-db
          printf %s "$CERTIFICATE" | base64 --decode >"$RUNNER_TEMP/certificate.p12"
          security create-keychain -p "$PASSWORD" "$keychain"
          security set-keychain-settings -lut 3600 "$keychain"
          security unlock-keychain -p "$PASSWORD" "$keychain"
          security import "$RUNNER_TEMP/certificate.p12" -P "$PASSWORD" -T /usr/bin/codesign -k "$keychain"
          security set-key-partition-list -S apple-tool:,apple: -k "$PASSWORD" "$keychain" >/dev/null
          security list-keychains -d user -s "$keychain"
          echo "CODESIGN_IDENTITY=Developer ID Application" >>"$GITHUB_ENV"

      - name: Bundle
        env:
          DISTRIBUTION: ${{ inputs.distribution }}
        run: |
          printf %s "$DISTRIBUTION" >"$RUNNER_TEMP/distribution.json"
          node packaging/bundle.mjs ${{ matrix.target }} --distribution "$RUNNER_TEMP/distribution.json"

      - name: Notarise
        if: env.SIGNS == 'true'
        env:
          APPLE_ID: ${{ secrets.APPLE_ID }}
          TEAM: ${{ secrets.APPLE_TEAM_ID }}
          PASSWORD: ${{ secrets.APPLE_APP_PASSWORD }}
        run: |
          xcrun notarytool submit release/*.dmg --apple-id "$APPLE_ID" --team-id "$TEAM" --password "$PASSWORD" --wait
          xcrun stapler staple release/*.dmg

      - run: packaging/check.sh bundle release/*

      - name: Open the app as Finder does, and run it under launchd
        if: matrix.target == 'mac'
        run: |
          hdiutil attach -quiet -nobrowse release/*.dmg
          ditto /Volumes/Wayari/Wayari.app /Applications/Wayari.app
          sudo install -d -o "$USER" /usr/local/bin
          open -W --env DO_NOT_TRACK=1 /Applications/Wayari.app
          /usr/local/bin/wayari status --json | jq --exit-status .data.daemon.pid
          /usr/local/bin/wayari serve --install
          launchctl print "gui/$UID/local.wayari" | grep "state = running"
          /usr/local/bin/wayari uninstall --data
          test ! -L /usr/local/bin/wayari

      - uses: actions/upload-artifact@v4
        with:
          name: ${{ matrix.target }}
          path: release/*
