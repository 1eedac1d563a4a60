-- The configuration that vim.lsp.enable('planls') starts.
--
-- It does not set init_options.trusted, and reads nothing from the project: a folder is trusted
-- only by `planls trust`, by :Planls trust, or by the user's own configuration.

-- Neovim reads this file in every session, so the rest is loaded only when it is used.
local function lazily(module, name)
  return function(...)
    return require('planls.' .. module)[name](...)
  end
end

local function command(name)
  return function()
    require('planls.commands').run(name)
  end
end

--- The planls on the PATH, else the one that a plugin manager has built in this checkout.
local function program()
  local built = vim.fn.fnamemodify(debug.getinfo(1, 'S').source:sub(2), ':p:h:h:h:h') .. '/planls'
  return vim.fn.executable('planls') == 0 and vim.fn.executable(built) == 1 and built or 'planls'
end

local function root_dir(buf, start)
  if require('planls.files').is_planned(buf) then
    start() -- with no folder, the markers decide
  end
end

return {
  cmd = { program(), 'serve' },
  root_dir = root_dir,
  -- One server takes a whole repository, since a root may call modules from anywhere in it.
  root_markers = { '.git', '.terraform', '.terraform.lock.hcl', 'Pulumi.yaml' },
  capabilities = {
    experimental = { planlsStatus = true },
    workspace = { codeLens = { refreshSupport = true } },
  },
  handlers = {
    ['planls/status'] = lazily('roots', 'on_status'),
    ['workspace/codeLens/refresh'] = lazily('lenses', 'on_refresh'),
  },
  commands = { ['planls.planText'] = command('plan'), ['planls.verify'] = command('verify'), ['planls.preview'] = command('preview') },
  on_init = lazily('client', 'on_init'),
  on_exit = lazily('client', 'on_exit'),
}
