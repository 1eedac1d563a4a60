// Builds a .vsix with the server inside.
//
//   npm run package                         for this machine
//   npm run package -- linux-x64 win32-x64  for those platforms, or "all"
//
// --server FILE packs a server that is already built. --out DIR says where the files go.
import { execFileSync } from 'node:child_process';
import { copyFileSync, mkdirSync, readdirSync, readFileSync, rmSync, writeFileSync } from 'node:fs';
import { join, resolve } from 'node:path';
import { fileURLToPath } from 'node:url';
import { parseArgs } from 'node:util';
import { createVSIX } from '@vscode/vsce';
import { build } from 'esbuild';

/** VS Code's name for each platform, and Go's. */
const platforms = new Map([
  ['linux-x64', { GOOS: 'linux', GOARCH: 'amd64' }],
  ['linux-arm64', { GOOS: 'linux', GOARCH: 'arm64' }],
  ['alpine-x64', { GOOS: 'linux', GOARCH: 'amd64' }],
  ['darwin-x64', { GOOS: 'darwin', GOARCH: 'amd64' }],
  ['darwin-arm64', { GOOS: 'darwin', GOARCH: 'arm64' }],
  ['win32-x64', { GOOS: 'windows', GOARCH: 'amd64' }],
  ['win32-arm64', { GOOS: 'windows', GOARCH: 'arm64' }],
]);

const here = fileURLToPath(new URL('..', import.meta.url));
const checkout = resolve(here, '../..');

async function bundle() {
  const options = { absWorkingDir: here, bundle: true, minify: true, outdir: 'dist' };
  const { metafile } = await build({
    ...options,
    entryPoints: ['src/extension.ts'],
    platform: 'node',
    target: 'node20',
    external: ['vscode'],
    outExtension: { '.js': '.cjs' },
    metafile: true,
  });
  await build({ ...options, entryPoints: ['webview/cascade.ts', 'webview/cascade.css'], target: 'es2022' });
  writeFileSync(join(here, 'dist/licenses.txt'), licenses(Object.keys(metafile.inputs)));
}

/**
 * The licences of the packages in a bundle, which must go wherever it goes.
 * @param {string[]} inputs
 */
function licenses(inputs) {
  const folders = new Set(inputs.flatMap((input) => /^.*node_modules\/(?:@[^/]+\/)?[^/]+/.exec(input) ?? []));
  return [...folders]
    .flatMap((folder) =>
      readdirSync(join(here, folder))
        .filter((name) => /^licen[cs]e/i.test(name))
        .map((name) => `${folder}\n\n${readFileSync(join(here, folder, name), 'utf8')}`),
    )
    .join('\n\n');
}

const { values, positionals } = parseArgs({
  options: { server: { type: 'string' }, out: { type: 'string', default: '.' } },
  allowPositionals: true,
});
const named = positionals.length > 0 ? positionals : [`${process.platform}-${process.arch}`];
const targets = (named.includes('all') ? [...platforms.keys()] : named).map((target) => {
  const go = platforms.get(target);
  if (!go) {
    console.error(`There is no platform ${target}. Choose from: all, ${[...platforms.keys()].join(', ')}.`);
    process.exit(1);
  }
  return { target, go };
});
if (values.server && targets.length > 1) {
  console.error('One --server cannot serve several platforms.');
  process.exit(1);
}

await bundle();
copyFileSync(join(checkout, 'LICENSE'), join(here, 'LICENSE'));
mkdirSync(values.out, { recursive: true });
for (const { target, go } of targets) {
  rmSync(join(here, 'bin'), { recursive: true, force: true });
  mkdirSync(join(here, 'bin'));
  const server = join(here, 'bin', go.GOOS === 'windows' ? 'planls.exe' : 'planls');
  if (values.server) {
    copyFileSync(values.server, server);
  } else {
    const env = { ...process.env, ...go, CGO_ENABLED: '0' };
    execFileSync('go', ['build', '-trimpath', '-ldflags=-s -w', '-o', server, './cmd/planls'], { cwd: checkout, env, stdio: 'inherit' });
  }
  const packagePath = resolve(values.out, `planls-${target}.vsix`);
  await createVSIX({ cwd: here, target, packagePath, dependencies: false, allowMissingRepository: true });
}
