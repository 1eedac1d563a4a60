-- Run by nvim_test.go at the top of the repository that editors.Units makes.
local screen = dofile(vim.fs.dirname(arg[0]) .. '/screen.lua')
local expect, hints = screen.expect, screen.hints

local function status()
  return (require('planls').status():gsub(' · state .*', ''))
end

local function await_status(pattern)
  expect('a status with ' .. pattern, function() return status():find(pattern) ~= nil or status() end, true)
end

local function replace(old, new)
  assert(vim.fn.search(old, 'w') > 0, old)
  vim.api.nvim_set_current_line((vim.api.nvim_get_current_line():gsub(vim.pesc(old), new)))
end

local function quickfix()
  vim.fn.setqflist({}, 'f')
  vim.cmd('Planls changes')
  expect('the quickfix list', function() return #vim.fn.getqflist() > 0 end, true)
  vim.cmd.cclose()
  return vim.tbl_map(function(item) return item.text end, vim.fn.getqflist())
end

-- A shared module says which unit it does not cover.
vim.cmd.edit('modules/store/main.tf')
await_status('not trusted')
vim.cmd('Planls trust')
await_status('no known changes in 3 of 4 units · 1 not planned$')

-- An edit that replaces in one of two roots named prod says which.
replace('"big"', '"huge"')
expect('the hints of one unit', function() return vim.list_slice(hints(), 2) end, {
  '3: -/+ replace in eu/prod · 1 not planned [PlanlsReplace]',
  '4: forces replacement · was "big" [PlanlsReplace]',
})
assert(vim.startswith(hints()[1], '1: ? not planned in legacy'), hints()[1])
expect('the warning', screen.diagnostics, { '3 WARN: module.store.terraform_data.db will be replaced: forced by triggers_replace (in eu/prod)' })
local listed = quickfix()
assert(#listed == 2 and listed[1] == 'eu/prod: replace module.store.terraform_data.db · by triggers_replace', vim.inspect(listed))
assert(listed[2]:find('^legacy: not planned · .* · :Planls try legacy$'), listed[2])

-- A unit that is not planned can be tried.
vim.fn.writefile({}, 'logged-in')
expect('the units to try', function() return vim.fn.getcompletion('Planls try ', 'cmdline') end, { 'legacy' })
vim.cmd('Planls try legacy')
await_status('±1 in 1 of 4 units$')

-- The whole plan has a change of many units once.
replace('input = 7', 'input = 30')
await_status('~4 ±1 in 4 units$')
vim.cmd('Planls plan')
screen.await_text('Units:\n  eu/prod +1 to replace, 1 to change\n')
screen.await_text('update module.store.terraform_data.logs in [%w/]+, [%w/]+, [%w/]+, [%w/]+\n')
vim.cmd.quit()

-- The unit in view is picked, and another server is told of it.
vim.cmd('Planls unit us/prod')
await_status('^us/prod  ')
expect('the stored choice', function() return vim.fn.filereadable(vim.fn.stdpath('state') .. '/planls/units.json') end, 1)
vim.lsp.get_clients({ name = 'planls' })[1]:stop()
expect('the status without a server', status, '')
vim.cmd('edit!')
expect('the status with another', status, 'us/prod  no changes in 4 units')

-- An output says what it does downstream, and the chain crosses units.
vim.cmd.edit('net/main.tf')
await_status('^net  no changes')
replace('10.0', '10.9')
expect('the hint of an output', function() return hints()[#hints()] end, '9: replaces 1 in us/prod, once this is applied [PlanlsReplace]')
assert(quickfix()[1] == 'us/prod: replace terraform_data.gateway · by triggers_replace · once net is applied', vim.inspect(quickfix()))
vim.cmd('normal! 2G^')
vim.cmd('Planls why')
screen.await_text('replace terraform_data.gateway in us/prod')
assert(vim.fn.search('terraform_data.gateway in', 'cw') > 0)
vim.cmd.normal(vim.keycode('<CR>'))
expect('the place that it leads to', function() return vim.fn.expand('%:.') end, 'us/prod/main.tf')
await_status('^us/prod  ')

-- Renaming an output that is read is a warning.
vim.cmd('buffer! net/main.tf | silent only!')
replace('output "subnet"', 'output "subnets"')
expect('the warning', screen.diagnostics, { '9 WARN: output.subnet is removed, but it is read by us/prod' })

-- A var file has the plan of its own environment, though another is selected.
vim.cmd('silent bufdo! edit!')
vim.cmd.edit('site/green.tfvars')
replace('example.com', 'example.org')
expect('the hint of a variable', hints, { '1: replaces 1 [PlanlsReplace]' })
await_status('green  ±1$')
vim.cmd('Planls plan')
screen.await_text('"example.com" %-> "example.org"')

-- A fresh clone with no credentials is planned as if main is applied.
vim.cmd('silent only! | edit! clone/main.tf')
await_status('no known changes %? · if main is applied')
replace('postgres-16', 'postgres-17')
expect('the hints with no state', hints, {
  '1: ? -/+ replace · if main is applied [PlanlsReplace PlanlsAssumed]',
  '2: forces replacement · was "postgres-16" [PlanlsReplace]',
})
print('all steps passed')
