// Builds a .vsix with the server inside. With no options, it is for this machine:
//
//   npm run package
//
// tools/release packs a server that it has built, with --server FILE, --notices FILE (the server's
// licences), --target PLATFORM, --version X.Y.Z and --out FILE.
import { execFileSync } from 'node:child_process';
import { copyFileSync, cpSync, mkdirSync, readdirSync, readFileSync, rmSync, writeFileSync } from 'node:fs';
import { join, resolve } from 'node:path';
import { fileURLToPath } from 'node:url';
import { parseArgs } from 'node:util';
import { createVSIX } from '@vscode/vsce';
import { build } from 'esbuild';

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

const thisMachine = `${process.platform}-${process.arch}`;
const { values } = parseArgs({
  options: {
    server: { type: 'string' },
    notices: { type: 'string' },
    target: { type: 'string', default: thisMachine },
    version: { type: 'string' },
    out: { type: 'string', default: 'planls.vsix' },
  },
});
if (!values.server && values.target !== thisMachine) {
  console.error('Another --target needs a --server that is built for it. See tools/release.');
  process.exit(1);
}

await bundle();
for (const name of ['main.tf', 'terraform.tfstate']) {
  cpSync(join(checkout, 'examples/basic', name), join(here, 'dist/example', name));
}
copyFileSync(join(checkout, 'LICENSE'), join(here, 'LICENSE'));
rmSync(join(here, 'bin'), { recursive: true, force: true });
mkdirSync(join(here, 'bin'));
const server = join(here, 'bin', values.target.startsWith('win32') ? 'planls.exe' : 'planls');
if (values.server) {
  copyFileSync(values.server, server);
} else {
  const env = { ...process.env, CGO_ENABLED: '0' };
  execFileSync('go', ['build', '-trimpath', '-ldflags=-s -w', '-o', server, './cmd/planls'], { cwd: checkout, env, stdio: 'inherit' });
}
if (values.notices) {
  copyFileSync(values.notices, join(here, 'bin', 'licenses.txt'));
}
await createVSIX({
  cwd: here,
  target: values.target,
  packagePath: resolve(values.out),
  dependencies: false,
  allowMissingRepository: true,
  ...(values.version ? { version: values.version, updatePackageJson: false } : {}),
});
