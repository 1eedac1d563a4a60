// Run by vscode_test.go on the repository that editors.Units makes.
import { writeFileSync } from 'node:fs';
import { join } from 'node:path';
import { expect, play, texts, withWorkbench, type Workbench } from './workbench.ts';

const [vsix = '', browser = '', folder = '', screenshots = ''] = process.argv.slice(2);

const steps: Record<string, (w: Workbench) => Promise<void>> = {
  'a shared module says which unit it does not cover': async (w) => {
    await w.trust();
    await expect('the status', w.status, /no known changes in 3 of 4 units · 1 not planned$/);
    await expect('the hints', w.hints, /«\? not planned in legacy/);
  },

  'an edit that replaces in one of two roots named prod says which': async (w) => {
    await w.typeOver(4, 44, 3, 'huge');
    await expect('the hints', w.hints, /"db" { «-\/\+ replace in eu\/prod · 1 not planned»\n.*«forces replacement · was "big"»/);
    await w.goTo(3, 28);
    await w.hover(/Unchanged in .*us\/prod/);
  },

  'the Plan view has a level for units': async (w) => {
    await w.page.keyboard.press('Escape');
    await w.page.locator('.activitybar').getByRole('tab', { name: 'Plan' }).click();
    await expect('the rows', w.rows, /^eu\/prod ±1\nReplace 1\nmodule.store 1\nterraform_data.db by triggers_replace\nlegacy not planned · .+$/);
  },

  'a unit that is not planned can be tried': async (w) => {
    writeFileSync(join(folder, 'logged-in'), '');
    await w.row('legacy').hover();
    await w.row('legacy').getByRole('button', { name: /^Try/ }).click();
    await expect('the hints', w.hints, /"db" { «-\/\+ replace in eu\/prod»/);
    await expect('the status', w.status, /±1 in 1 of 4 units$/);
  },

  'the whole plan has a change of many units once': async (w) => {
    await w.typeOver(8, 11, 1, '30');
    await expect('the hints', w.hints, /"logs" { «~ update 4 in 4 units»/);
    await w.command('planls: Show the Whole Plan');
    await expect('the plan', () => w.lines(w.group(1)), /^Units:\neu\/prod 1 to replace, 1 to change\n[^]*update module.store.terraform_data.logs in /m);
  },

  'the status bar picks the unit in view': async (w) => {
    await w.command('View: Close Editors in Other Groups');
    await w.statusItem.click();
    await w.page.locator('.quick-input-list .monaco-list-row', { hasText: 'us/prod' }).waitFor();
  },

  'a restart keeps the unit in view': async (w) => {
    await w.page.locator('.quick-input-list .monaco-list-row', { hasText: 'us/prod' }).click();
    await expect('the status', w.status, /^us\/prod /);
    await w.command('planls: Restart the Server');
    await w.command('File: Revert File');
    await expect('the status after a restart', w.status, 'us/prod no changes in 4 units');
    await w.command('planls: Select the Unit in View');
    await w.page.locator('.quick-input-list .monaco-list-row', { hasText: 'eu/prod' }).click();
    await expect('the status', w.status, 'eu/prod no changes in 4 units');
  },

  'an output says what it does downstream': async (w) => {
    await w.palette('net/main.tf', /^main.tf$/);
    await expect('the status', w.status, /^net no changes/);
    await w.typeOver(2, 14, 1, '9');
    await expect('the hints', w.hints, /output "subnet" { «replaces 1 in us\/prod, once this is applied»/);
    await expect('the rows', w.rows, /^us\/prod ±1 · once net is applied\nReplace 1\nterraform_data.gateway /);
    await w.goTo(9, 10);
    await w.hover(/Read by us\/prod/);
  },

  'the cascade crosses units': async (w) => {
    await w.page.keyboard.press('Escape');
    await w.goTo(2, 4);
    await w.command('planls: Show the Cascade');
    await expect('the units', () => texts(w.picture.locator('.card .unit')), ['net', 'us/prod']);
    await expect('the replaced', () => texts(w.picture.locator('.card.replace .name')), ['terraform_data.gateway']);
  },

  'renaming an output that is read is a warning': async (w) => {
    await w.command('View: Close Editors in Other Groups');
    await w.typeOver(9, 15, 0, 's');
    await expect('the hints', w.hints, /«- remove output.subnet · breaks the plan in us\/prod»/);
    await expect('the lens', () => texts(w.page.locator('.codelens-decoration')), /^~1 in 1 of 2 units · errors/);
    await w.command('View: Focus Problems (Errors, Warnings, Infos)');
    await expect('the problems', () => texts(w.page.locator('.markers-panel .monaco-list-row')), /output.subnet is removed, but it is read by us\/prod/);
  },

  'a var file has the plan of its own environment': async (w) => {
    await w.command('View: Toggle Panel Visibility');
    await w.palette('site/green.tfvars', /^green.tfvars$/);
    await w.typeOver(1, 19, 3, 'org');
    await expect('the hints', w.hints, ['domain = "example.org" «replaces 1»']);
    await expect('the status', w.status, /green ±1$/);
    await w.command('planls: Show the Whole Plan');
    await expect('the plan', () => w.lines(w.group(1)), /"example.com" -> "example.org"/);
  },

  'a fresh clone with no credentials is planned as if main is applied': async (w) => {
    await w.command('View: Close Editors in Other Groups');
    await w.palette('clone/main.tf', /^main.tf$/);
    await expect('the status', w.status, /no known changes \? · if main is applied/);
    await w.typeOver(2, 33, 1, '7');
    await expect('the hints', w.hints, /"db" { «\? -\/\+ replace · if main is applied»\n.*«forces replacement · was "postgres-16"»/);
  },
};

const viewport = { width: 1400, height: 800 };
await withWorkbench({ vsix, browser, folder, file: 'modules/store/main.tf', viewport }, (w) => play(w, steps, screenshots && join(screenshots, 'units')));
console.log('all steps passed');
