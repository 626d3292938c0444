# `npm run package` builds the installers for the machine that it runs on. See docs/internals/packaging.md.
appId: app.gesso.Gesso
productName: Gesso
copyright: Copyright © 2026 The Gesso authors
artifactName: ${productName}-${version}-${os}-${arch}.${ext}
icon: resources/icons/icon.png
directories:
  output: release
  buildResources: resources/package
extraMetadata:
  author: The Gesso authors
# Gesso never looks for updates.
publish: null

# The engine and the command line run under a plain Node, which cannot read an asar, and they share nearly all
# their code with the window's process. So every file is a real file, for any process, thread or library.
asar: false
# The native modules use Node-API, so they need no build for Electron.
npmRebuild: false
allowMissingDependencies: false
beforePack: ./scripts/package/hooks.ts
afterPack: ./scripts/package/hooks.ts

files:
  - dist/{main,preload,renderer}/**
  - build/{gesso,projector}.node
  - resources/**
  - LICENSE
  - README.md
  - docs/**
  - '!resources/package{,/**}'
  # Binaries for other systems and processors.
  - '!**/node_modules/@node-llama-cpp/!(${os}-${arch}*){,/**}'
  - '!**/node_modules/better-sqlite3/prebuilds/!(${platform}-${arch}).node'
  # What only a compiler reads.
  - '!**/node_modules/{node-addon-api,node-api-headers,typescript,@types}{,/**}'
  - '!**/node_modules/better-sqlite3/{deps,src}{,/**}'
  - '!**/node_modules/node-llama-cpp/{templates,llama/!(grammars|*.json)}{,/**}'
  - '!**/node_modules/**/*.{map,ts,mts,cts,lib}'
  # Of PDF.js's own package only the character maps are read, and the decoders that draw a scan.
  - '!**/node_modules/pdfjs-dist/!(cmaps|wasm|package.json|LICENSE){,/**}'
  - '!**/node_modules/pdfjs-dist/wasm/{quickjs*,*.js}'
  # Builds for browsers.
  - '!**/node_modules/libheif-js/{libheif,libheif-wasm/!(libheif-bundle.js|LICENSE)}{,/**}'
  - '!**/node_modules/jschardet/dist{,/**}'

electronFuses:
  runAsNode: false
  enableNodeOptionsEnvironmentVariable: false
  enableNodeCliInspectArguments: false
  grantFileProtocolExtraPrivileges: false
  # The page keeps no cookies, and the key would make macOS ask for the Keychain after every update.
  enableCookieEncryption: false
  # These two guard an asar.
  enableEmbeddedAsarIntegrityValidation: false
  onlyLoadAppFromAsar: false

mac:
  target: dmg
  category: public.app-category.productivity
  # What llama.cpp's binaries are built for.
  minimumSystemVersion: '14.0'
  darkModeSupport: true
  # An ad-hoc signature. With none at all, Apple silicon calls the app damaged.
  identity: '-'
  entitlements: resources/package/entitlements.plist
  entitlementsInherit: resources/package/entitlements.plist
  extendInfo:
    NSLocalNetworkUsageDescription: Gesso reaches the remote engines that you add, and serves its API if you allow it.
  extraResources: &shellCommand
    - from: resources/package/bin/gesso
      to: bin/gesso

linux:
  target: [AppImage, deb]
  # `gesso` is the command line.
  executableName: gesso-desktop
  syncDesktopName: true
  category: Utility
  synopsis: Run language models on your own machine
  maintainer: The Gesso authors
  extraResources: *shellCommand
appImage:
  # The default here turns the sandbox off, even where it works.
  executableArgs: []
deb:
  fpm:
    - resources/package/deb/gesso=/usr/bin/gesso

win:
  target: nsis
  extraResources:
    - from: resources/package/bin/gesso.cmd
      to: bin/gesso.cmd
nsis:
  oneClick: true
  perMachine: false
  differentialPackage: false
