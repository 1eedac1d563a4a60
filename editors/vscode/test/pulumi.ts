// Run by vscode_test.go on the repository that pulumitest.Repository makes.
import assert from 'node:assert/strict';
import { existsSync, mkdirSync, readFileSync, writeFileSync } from 'node:fs';
import { join } from 'node:path';
import { expect, play, texts, withWorkbench, type Workbench } from './workbench.ts';

const [vsix = '', browser = '', folder = '', screenshots = ''] = process.argv.slice(2);

// The editor takes its environment from a login shell.
process.env.HOME = join(folder, 'home');
mkdirSync(process.env.HOME);
writeFileSync(join(process.env.HOME, '.profile'), 'PATH="$HOME/../bin:$PATH"\n');

const runs = (project: string) => (existsSync(join(folder, project, 'runs')) ? readFileSync(join(folder, project, 'runs'), 'utf8').split('\n').length - 1 : 0);
const lenses = (w: Workbench) => texts(w.page.locator('.codelens-decoration a'));

const steps: Record<string, (w: Workbench) => Promise<void>> = {
  'opening a project runs nothing': async (w) => {
    await expect('the status', w.status, 'no plan until trusted');
    await w.trust();
    await expect('the status', w.status, 'demo no preview');
    assert.equal(runs('demo'), 0);
  },

  'the lens runs a preview of YAML': async (w) => {
    await w.page.locator('.codelens-decoration a', { hasText: 'run pulumi preview' }).click();
    await expect('the hints', w.hints, /^resources: «- destroy lab:index:Thing::old»\nweb: «~ update · removes note»\n[^]*\nzone: b «forces replacement · was "a"»/);
    await expect('the status', w.status, /^dev \+1 ~3 ±2 -1 · previewed/);
    await w.page.locator('.activitybar').getByRole('tab', { name: 'Plan' }).click();
    await expect('the rows', w.rows, /^Destroy 1\nold lab:index:Thing\nReplace 2\ncache by zone · lab:index:Thing\n/);
  },

  'the command runs one of JavaScript': async (w) => {
    await w.palette('shop/index.js', /^index.js$/);
    await expect('the status', w.status, 'shop no preview');
    await w.command('planls: Run Pulumi Preview');
    await expect('the hints', w.hints, /^const db = .* «\+\/- replace · forced by zone: "a" → "b"»\n/);
    await expect('the lenses', () => lenses(w), /^1 to destroy, 1 to replace.*\nstack dev/);
    await w.goTo(6, 22);
    await w.hover(/spec.replicas\s=\s1\s->\s3/);
  },

  'an edit moves the hints and makes them stale': async (w) => {
    await w.page.keyboard.press('Escape');
    await w.typeOver(3, 1, 0, '// note\n');
    await expect('the hints', w.hints, /^const db = .* «\+\/- replace · forced by zone: "a" → "b" \(stale\)»\n/);
    await w.page.keyboard.press('Control+s');
    await w.page.locator('.tab.active:not(.dirty)').waitFor();
  },

  'a script outside any project is left alone': async (w) => {
    // For a file that is taken for a program's, and has no root, the status bar would be empty.
    await w.palette('tools/other.js', /^other.js$/);
    await expect('the script', () => w.lines(), /no infrastructure here/);
    await w.typeOver(2, 1, 0, '// edited');
    await expect('the status', w.status, /^dev .* stale/);
    assert.deepEqual(await lenses(w), []);
  },

  'with the setting, saving runs a preview': async (w) => {
    assert.equal(runs('shop'), 1);
    await w.configure({ 'planls.previewOnSave': true });
    await w.palette('shop/index.js', /^index.js$/);
    await expect('the lenses of the new server', () => lenses(w), ['run pulumi preview']);
    await w.typeOver(3, 1, 8, '');
    await w.page.keyboard.press('Control+s');
    await expect('the hints', w.hints, /^const db = .* «\+\/- replace · forced by zone: "a" → "b"»\n/);
    assert.equal(runs('shop'), 2);
  },
};

await withWorkbench({ vsix, browser, folder, file: 'demo/Pulumi.yaml', viewport: { width: 1400, height: 800 } }, (w) => play(w, steps, screenshots));
console.log('all steps passed');
