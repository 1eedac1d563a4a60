// Run by agent_test.go on the repository that editors.Branch makes. The official client stands in for an agent.
import assert from 'node:assert/strict';
import { execFileSync } from 'node:child_process';
import { existsSync, readFileSync, writeFileSync } from 'node:fs';
import { join } from 'node:path';
import { Client } from '@modelcontextprotocol/client';
import { StdioClientTransport } from '@modelcontextprotocol/client/stdio';

const [planls = '', folder = ''] = process.argv.slice(2);

interface Answers {
  units: { units: { id: string }[] };
  plan: { summary: string; changes?: { action: string; address: string; at: string }[]; pending?: { address: string }[] };
  why: { explanation: string };
  fixes: { fixes: { title: string; preferred?: boolean; edits: { file: string; old: string; new: string }[] }[] };
}

const client = new Client({ name: 'story', version: '1' });
await client.connect(new StdioClientTransport({ command: planls, args: ['mcp'], cwd: folder, env: process.env as Record<string, string> }));

async function call<T extends keyof Answers>(name: T, args: Record<string, unknown> = {}): Promise<Answers[T]> {
  const result = await client.callTool({ name, arguments: args }, { timeout: 300_000 });
  if (result.isError) {
    throw new Error(JSON.stringify(result.content));
  }
  return result.structuredContent as Answers[T];
}

async function changes(args?: Record<string, unknown>): Promise<string[]> {
  return ((await call('plan', args)).changes ?? []).map(({ action, address, at }) => `${action} ${address} ${at}`);
}

function edit(file: string, old: string, text: string): void {
  const [before, after, ...more] = readFileSync(join(folder, file), 'utf8').split(old);
  assert(after !== undefined && more.length === 0, `${file} does not have ${old} exactly once`);
  writeFileSync(join(folder, file), `${before ?? ''}${text}${after}`);
}

// With the list of tools, the client checks each answer against its schema.
const { tools } = await client.listTools();
assert.deepEqual(tools.map(({ name }) => name).sort(), ['fixes', 'plan', 'units', 'why']);
assert(tools.every((tool) => tool.annotations?.readOnlyHint && tool.outputSchema));

assert.deepEqual((await call('units')).units.map(({ id }) => id), ['.']);
await assert.rejects(call('plan'), /is not trusted/);
execFileSync(planls, ['trust'], { cwd: folder });

const first = await call('plan');
assert.equal(first.summary, '1 to replace · pending: 1 to destroy, 1 to change');
assert.deepEqual(first.pending?.map(({ address }) => address), ['terraform_data.user[1]', 'terraform_data.tagged']);
assert.match((await call('why', { address: 'terraform_data.database' })).explanation, /locals.tf:2 .*"postgres-16" → "postgres-17"/);

edit('locals.tf', '17', '16');
edit('main.tf', '"database"', '"orders"');
assert.deepEqual(await changes(), ['destroy terraform_data.database main.tf:1', 'create terraform_data.orders main.tf:1']);
assert.match((await call('why', { address: 'terraform_data.database' })).explanation, /terraform_data.database is destroyed/);

const fix = (await call('fixes')).fixes.find(({ preferred }) => preferred);
assert.match(fix?.title ?? '', /^Add a moved block/);
for (const one of fix?.edits ?? []) {
  edit(one.file, one.old, one.new);
}
const moved = ['move terraform_data.orders main.tf:1'];
assert.deepEqual(await changes(), moved);

const files = { 'cache.tf': 'resource "terraform_data" "cache" {}\n' };
assert.deepEqual(await changes({ files }), ['create terraform_data.cache cache.tf:1', ...moved]);
assert(!existsSync(join(folder, 'cache.tf')));
assert.deepEqual(await changes(), moved);

await client.close();
console.log('all steps passed');
