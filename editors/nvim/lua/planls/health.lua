local M = {}

local health = vim.health

local function check_program()
  local cmd = vim.lsp.config.planls.cmd
  if type(cmd) ~= 'table' then
    return health.info('The server is started by a function of yours')
  elseif vim.fn.executable(cmd[1]) == 0 then
    return health.error(cmd[1] .. ' is not on the PATH', 'Run `go install ./cmd/planls` in the checkout, or set cmd with vim.lsp.config.')
  end
  local result = vim.system({ cmd[1], 'version' }, { text = true }):wait()
  if result.code == 0 then
    health.ok(('%s\n%s'):format(vim.fn.exepath(cmd[1]), vim.trim(result.stdout)))
  else
    health.error(('%s version failed: %s'):format(cmd[1], result.stderr))
  end
end

local function check_root(root)
  health.start('planls: ' .. root.name)
  if root.pulumi then
    local found = vim.fn.executable('pulumi') == 1
    return (found and health.ok or health.warn)(found and root.summary or 'pulumi is not on the PATH, so no preview can be run')
  end
  -- The doctor starts providers and may fetch state, which takes up to two minutes.
  local response, failure = root.client:request_sync('planls/doctor', { uri = root.uri }, 150000)
  if not response or response.err then
    return health.error('The doctor gave no answer: ' .. (response and response.err.message or failure or 'the server has ended'))
  end
  local report = root.level == 'error' and health.error or health.info
  report(root.summary .. '\n' .. vim.trim(response.result))
end

function M.check()
  health.start('planls')
  if vim.fn.has('nvim-0.11') == 0 then
    return health.error('Neovim 0.11 or later is needed')
  end
  check_program()
  local roots = require('planls.roots').all()
  if #roots == 0 then
    health.info('No root is being planned. Open a .tf file and check again; :checkhealth vim.lsp says where the log is.')
  end
  vim.iter(roots):each(check_root)
end

return M
