-- The configuration that vim.lsp.enable('planls') starts, for Neovim 0.12.
--
-- It does not set init_options.trusted, and reads nothing from the project: a folder is trusted
-- only by `planls trust`, by the code action, or by the user's own configuration.

-- Neovim's own handler ignores this request after the first edit.
local function refresh_lenses(_, _, ctx)
  local client = vim.lsp.get_client_by_id(ctx.client_id)
  for buf in pairs(client and client.attached_buffers or {}) do
    if vim.lsp.codelens.is_enabled({ bufnr = buf }) then
      vim.lsp.codelens.enable(false, { bufnr = buf })
      vim.lsp.codelens.enable(true, { bufnr = buf })
    end
  end
  return vim.NIL
end

-- Runs the summary's lens: the whole plan opens in a split.
local function show_plan(command, ctx)
  local client = assert(vim.lsp.get_client_by_id(ctx.client_id))
  local params = { command = command.command, arguments = command.arguments }
  client:request('workspace/executeCommand', params, function(err, text)
    if err then
      return vim.notify('planls: ' .. err.message, vim.log.levels.ERROR)
    end
    local buf = vim.api.nvim_create_buf(false, true)
    vim.api.nvim_buf_set_lines(buf, 0, -1, false, vim.split(text, '\n', { trimempty = true }))
    vim.bo[buf].modifiable = false
    vim.bo[buf].bufhidden = 'wipe'
    vim.api.nvim_open_win(buf, true, { split = 'below' })
  end, ctx.bufnr)
end

return {
  cmd = { 'planls', 'serve' },
  -- A new or empty .tf file gets the type 'tf'.
  filetypes = { 'terraform', 'terraform-vars', 'opentofu', 'opentofu-vars', 'tf' },
  -- One server takes a whole repository, since a root may call modules from anywhere in it.
  root_markers = { '.git', '.terraform', '.terraform.lock.hcl' },
  handlers = { ['workspace/codeLens/refresh'] = refresh_lenses },
  commands = { ['planls.planText'] = show_plan },
  on_init = function(client)
    vim.api.nvim_create_autocmd('FocusGained', {
      desc = 'planls: fetch remote state that has grown old',
      callback = function()
        return client:is_stopped() or not client:notify('planls/focus', vim.empty_dict())
      end,
    })
  end,
  on_attach = function(_, buf)
    vim.lsp.inlay_hint.enable(true, { bufnr = buf })
    vim.lsp.codelens.enable(true, { bufnr = buf })
  end,
}
