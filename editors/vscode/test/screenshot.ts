// Run by tools/screenshot on an applied AWS configuration. It changes the VPC's range and takes a picture.
import { dirname, join } from 'node:path';
import { fileURLToPath } from 'node:url';
import { createVSIX } from '@vscode/vsce';
import { expect, texts, withWorkbench } from './workbench.ts';

const [vsix = '', browser = '', folder = '', picture = ''] = process.argv.slice(2);

const neighbour = join(dirname(vsix), 'neighbour.vsix');
const cwd = fileURLToPath(new URL('neighbour', import.meta.url));
await createVSIX({ cwd, packagePath: neighbour, dependencies: false, allowMissingRepository: true, skipLicense: true });

const settings = {
  'workbench.editor.openSideBySideDirection': 'down',
  'workbench.layoutControl.enabled': false,
  'window.commandCenter': false,
  'editor.lightbulb.enabled': 'off',
  'editor.fontSize': 13,
  'editor.stickyScroll.enabled': false,
};
const viewport = { width: 1360, height: 860 };

await withWorkbench({ vsix, browser, folder, file: 'modules/network/main.tf', viewport, settings, neighbours: [neighbour] }, async (w) => {
  await w.trust();
  await expect('the status', w.status, /no changes/);
  await w.typeOver(2, 26, 'var.cidr'.length, '"10.41.0.0/16"');
  await expect('the hints', w.hints, /forces replacement · was "10.40.0.0\/16"/);
  await w.page.locator('.activitybar').getByRole('tab', { name: 'Plan' }).click();
  await expect('the rows', w.rows, /aws_vpc.this/);
  await w.goTo(2, 4);
  await w.command('planls: Show the Cascade');
  await expect('the picture', () => texts(w.picture.locator('.card')), /aws_subnet/);
  await expect('the lens', () => texts(w.page.locator('.codelens-decoration')), /±15/);
  await w.page.screenshot({ path: picture });
});
