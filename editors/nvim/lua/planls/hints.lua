-- Hints at the end of each line. They are drawn here, since Neovim's own inlay hints have one colour.
local highlights = require('planls.highlights')

local M = {}

local namespace = vim.api.nvim_create_namespace('planls.hints')
local plain = vim.g.planls_hints == 'plain'
local shown = vim.g.planls_hints ~= 'off'

--- For each buffer that has a request under way, whether another must follow it.
local pending = {}

local function clear(buf)
  if vim.api.nvim_buf_is_valid(buf) then
    vim.api.nvim_buf_clear_namespace(buf, namespace, 0, -1)
  end
end

--- The columns of text in the narrowest window of a buffer, less those that a hint takes beside its label.
local function room(buf)
  local columns = math.huge
  for _, win in ipairs(vim.fn.win_findbuf(buf)) do
    local info = vim.fn.getwininfo(win)[1]
    columns = math.min(columns, info.width - info.textoff)
  end
  return columns - 3
end

local function draw(buf, hints)
  clear(buf)
  local columns = room(buf)
  for _, hint in ipairs(hints) do
    local fits = hint.position.character + vim.fn.strdisplaywidth(hint.label) <= columns
    local label = not fits and hint.data.short or hint.label
    vim.api.nvim_buf_set_extmark(buf, namespace, hint.position.line, 0, {
      virt_text = { { ' ' }, { ' ' .. label .. ' ', highlights.of(hint.data) } },
      virt_text_pos = 'eol',
      hl_mode = 'combine',
      priority = 100, -- before a diagnostic's own text
    })
  end
end

--- Tells the server which lines of the current window to plan first. Hints are asked for the whole buffer.
function M.say_view(client)
  local buf = vim.api.nvim_get_current_buf()
  if not client:is_stopped() and vim.lsp.buf_is_attached(buf, client.id) then
    client:notify('planls/view', {
      textDocument = { uri = vim.uri_from_bufnr(buf) },
      range = { start = { line = vim.fn.line('w0') - 1, character = 0 }, ['end'] = { line = vim.fn.line('w$'), character = 0 } },
    })
  end
end

local function refresh(client, buf)
  if plain or not shown or client:is_stopped() or not vim.lsp.buf_is_attached(buf, client.id) then
    return clear(buf)
  elseif pending[buf] ~= nil then
    pending[buf] = true
    return
  end
  local tick, lines = vim.b[buf].changedtick, vim.api.nvim_buf_line_count(buf)
  local params = {
    textDocument = { uri = vim.uri_from_bufnr(buf) },
    range = { start = { line = 0, character = 0 }, ['end'] = { line = lines, character = 0 } },
  }
  pending[buf] = false
  client:request('textDocument/inlayHint', params, function(_, hints)
    local again = pending[buf]
    pending[buf] = nil
    if not vim.api.nvim_buf_is_loaded(buf) or not vim.lsp.buf_is_attached(buf, client.id) then
      return
    end
    local edited = tick ~= vim.b[buf].changedtick
    if shown and not edited then
      draw(buf, vim.tbl_filter(function(hint)
        return hint.position.line < lines
      end, type(hints) == 'table' and hints or {}))
    end
    if again or edited then
      refresh(client, buf)
    end
  end, buf)
end

function M.on_init(client)
  if not plain then
    -- Many configurations turn inlay hints on for every server that has them, which would double these.
    client.server_capabilities.inlayHintProvider = nil
  end
end

--- Follows the status, which changes with each new plan and when a plan is slow.
function M.refresh_all(client)
  M.say_view(client)
  for buf in pairs(client.attached_buffers) do
    refresh(client, buf)
  end
end

function M.attach(client, buf)
  M.say_view(client)
  if plain then
    vim.lsp.inlay_hint.enable(shown, { bufnr = buf })
  else
    refresh(client, buf)
  end
end

function M.detach(buf)
  pending[buf] = nil -- a server that has ended will not answer
  clear(buf)
end

function M.toggle()
  shown = not shown
  for _, client in ipairs(vim.lsp.get_clients({ name = 'planls' })) do
    for buf in pairs(client.attached_buffers) do
      M.attach(client, buf)
    end
  end
end

return M
