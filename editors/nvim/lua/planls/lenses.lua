-- Keeps the lenses fresh. Neovim 0.11 never asks for them by itself. 0.12 does after an edit of the same
-- buffer, but ignores the server's request to refresh, which covers other files and the state.
local M = {}

local codelens = vim.lsp.codelens

--- How long Neovim is given to catch up by itself. Making it start over shifts the text for a moment.
local grace = 500
local timers = {}

local function titles(lenses)
  return vim.tbl_map(function(lens)
    return lens.command.title
  end, lenses)
end

local function start_over_if_old(_, fresh, ctx)
  local filter = { bufnr = ctx.bufnr }
  if type(fresh) ~= 'table' or not vim.api.nvim_buf_is_loaded(ctx.bufnr) or not codelens.is_enabled(filter) then
    return
  end
  local shown = vim.iter(codelens.get(filter)):map(function(item)
    return item.client_id == ctx.client_id and item.lens or nil
  end)
  if not vim.deep_equal(titles(shown:totable()), titles(fresh)) then
    codelens.enable(false, filter)
    codelens.enable(true, filter)
  end
end

local function refresh(client, buf)
  if client:is_stopped() then
    return
  end
  local params = { textDocument = { uri = vim.uri_from_bufnr(buf) } }
  client:request('textDocument/codeLens', params, codelens.enable and start_over_if_old or codelens.on_codelens, buf)
end

function M.attach(client, buf)
  if codelens.enable then
    codelens.enable(true, { bufnr = buf })
  else
    refresh(client, buf)
  end
end

function M.on_refresh(_, _, ctx)
  local last = timers[ctx.client_id]
  if last and not last:is_closing() then
    last:close()
  end
  timers[ctx.client_id] = vim.defer_fn(function()
    local client = vim.lsp.get_client_by_id(ctx.client_id)
    for buf in pairs(client and client.attached_buffers or {}) do
      refresh(client, buf)
    end
  end, codelens.enable and grace or 0)
  return vim.NIL
end

return M
