-- Read-only windows: the live plan, and the reasons for a change. <CR> goes to the source, and q closes.
local roots = require('planls.roots')

local M = {}

local namespace = vim.api.nvim_create_namespace('planls.windows')

--- The place that each line leads to, by buffer and line number.
local links = {}

local function fill(buf, text)
  vim.bo[buf].modifiable = true
  vim.api.nvim_buf_set_lines(buf, 0, -1, false, vim.split(text, '\n', { trimempty = true }))
  vim.bo[buf].modifiable = false
  vim.api.nvim_buf_clear_namespace(buf, namespace, 0, -1)
  links[buf] = {}
end

--- Follows the link on the cursor's line, or the nearest above it in the same paragraph.
local function follow(buf, encoding)
  local row = vim.fn.line('.')
  while not links[buf][row] and vim.fn.getline(row) ~= '' do
    row = row - 1
  end
  local location = links[buf][row]
  if not location then
    return
  end
  local win = vim.fn.win_findbuf(vim.uri_to_bufnr(location.uri))[1] or vim.fn.win_getid(vim.fn.winnr('#'))
  if win == 0 or links[vim.api.nvim_win_get_buf(win)] then
    vim.cmd('aboveleft split')
  else
    vim.api.nvim_set_current_win(win)
  end
  vim.lsp.util.show_document(location, encoding, { focus = true })
end

--- Moves to the window of that kind for a root, and says whether it is new.
local function open(root, kind, split)
  for buf in pairs(links) do
    local win = vim.fn.win_findbuf(buf)[1]
    if win and vim.b[buf].planls_root == root.uri and vim.b[buf].planls_kind == kind then
      vim.api.nvim_set_current_win(win)
      return buf, false
    end
  end
  local buf = vim.api.nvim_create_buf(false, true)
  links[buf] = {}
  vim.b[buf].planls_root, vim.b[buf].planls_kind = root.uri, kind
  vim.bo[buf].bufhidden, vim.bo[buf].modeline, vim.bo[buf].modifiable = 'wipe', false, false
  vim.api.nvim_buf_set_name(buf, ('planls://%d/%s of %s'):format(buf, kind, root.name))
  local win = vim.api.nvim_open_win(buf, true, { split = split })
  for option, value in pairs({ number = false, relativenumber = false, signcolumn = 'no', linebreak = true, breakindent = true }) do
    vim.wo[win][0][option] = value
  end
  vim.keymap.set('n', 'q', '<Cmd>quit<CR>', { buffer = buf, nowait = true, desc = 'Close' })
  vim.keymap.set('n', '<CR>', function()
    follow(buf, root.client.offset_encoding)
  end, { buffer = buf, desc = 'Go to the source' })
  vim.api.nvim_create_autocmd('BufWipeout', {
    buffer = buf,
    callback = function()
      links[buf] = nil
    end,
  })
  vim.bo[buf].filetype = 'planls'
  return buf, true
end

local function draw_plan(buf, plan, encoding)
  fill(buf, plan.text)
  local lines = vim.split(plan.text, '\n')
  for _, span in ipairs(plan.spans) do
    local row = span.range.start.line
    local function column(position)
      return vim.str_byteindex(lines[row + 1], encoding, position.character, false)
    end
    vim.api.nvim_buf_set_extmark(buf, namespace, row, column(span.range.start), {
      end_col = column(span.range['end']),
      hl_group = require('planls.highlights').styles[span.style],
    })
    links[buf][row + 1] = links[buf][row + 1] or span.location
  end
end

--- Shows a root's whole plan, which then follows each edit.
function M.plan(root)
  local buf, is_new = open(root, 'plan', vim.o.columns >= 140 and 'right' or 'below')
  local last = 0
  local function refresh()
    if not links[buf] then
      return true -- the window was closed, so the autocommand goes too
    end
    local current = roots.of(buf)
    last = last + 1
    if not current or current.client:is_stopped() then
      return fill(buf, 'This root is not being planned. Open one of its files.')
    end
    local this = last
    current.client:request('planls/document', { uri = current.uri }, function(err, plan)
      if this ~= last or not links[buf] then
        return
      elseif err then
        fill(buf, 'No plan: ' .. err.message)
      else
        draw_plan(buf, plan, current.client.offset_encoding)
      end
    end)
  end
  if is_new then
    vim.api.nvim_create_autocmd('User', { pattern = 'PlanlsStatus', desc = 'planls: refresh the plan', callback = refresh })
    refresh()
  end
end

--- Shows the result of planls.why, whose lines name places as file:line.
function M.why(root, why)
  local buf = open(root, 'why', 'below')
  fill(buf, why.text)
  local lines = vim.api.nvim_buf_get_lines(buf, 0, -1, false)
  for row, line in ipairs(lines) do
    local indent, file, number, after = line:match('^%s*()(%S.-):(%d+)()')
    local path = file and vim.fs.normalize(vim.fs.joinpath(vim.uri_to_fname(why.dir), file), { expand_env = false })
    if path and vim.uv.fs_stat(path) then
      local position = { line = tonumber(number) - 1, character = 0 }
      links[buf][row] = { uri = vim.uri_from_fname(path), range = { start = position, ['end'] = position } }
      vim.api.nvim_buf_set_extmark(buf, namespace, row - 1, indent - 1, { end_col = after - 1, hl_group = 'Directory' })
    end
  end
  vim.wo[0][0].winfixheight = true
  vim.api.nvim_win_set_height(0, math.min(#lines + 1, math.floor(vim.o.lines / 2)))
end

return M
