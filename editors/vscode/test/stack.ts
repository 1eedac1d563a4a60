// Run by stack_test.go on a copy of examples/stack.
import { join } from 'node:path';
import { expect, withWorkbench } from './workbench.ts';

const [vsix = '', browser = '', folder = '', screenshots = ''] = process.argv.slice(2);
const viewport = { width: 1360, height: 900 };

await withWorkbench({ vsix, browser, folder, file: 'deployments.tfdeploy.hcl', viewport }, async (w) => {
  const capture = async (name: string) => screenshots && w.page.screenshot({ path: join(screenshots, `stack ${name}.png`) });

  await w.trust();
  await expect('the deployments', w.hints, ['deployment "dev" { «+2 ~1 · 1 deferred · selected»', 'deployment "prod" { «no changes»']);
  await w.goTo(1, 14);
  await w.hover(/component.monitoring/);
  await capture('deployments');

  await w.palette('main.tfcomponent.hcl', /^main.tfcomponent.hcl$/);
  await expect('the components', w.hints, /"network" { «\+1 in dev»\n.*"app" { «\+1 ~1 in dev»\n.*"monitoring" { «1 deferred in dev»/);
  await w.typeOver(25, 23, 1, '5');
  await w.page.locator('.activitybar').getByRole('tab', { name: 'Plan' }).click();
  await expect('the rows', w.rows, /component.app.*\nterraform_data.server\[0\]/);
  await expect('the edited input', w.hints, /"shop:1.5" «updates 4 in dev, prod/);
  await capture('components');

  await w.row('terraform_data.server[0]').first().click();
  await expect('the module', w.hints, /image = var.image «"shop:1.4" → "shop:1.5"/);
  await capture('module');
});
console.log('all steps passed');
