-- The subcommands of :Planls. Each takes the current buffer's root and the rest of the command line.
local roots = require('planls.roots')
local units = require('planls.units')
local windows = require('planls.windows')

local M = {}

local function why(root, address)
  local uri, what = root.uri, address
  if address == '' and not vim.b.planls_root then
    local at = vim.lsp.util.make_position_params(0, root.client.offset_encoding)
    uri, what = at.textDocument.uri, at.position.line .. ':' .. at.position.character
  end
  roots.execute(root, 'planls.why', { uri, what }, function(result)
    if result then
      windows.why(root, result)
    else
      roots.tell('nothing changes there')
    end
  end)
end

local function env(root, name)
  local function select(chosen)
    if chosen then
      roots.execute(root, 'planls.selectEnvironment', { root.uri, chosen })
    end
  end
  if root.pulumi and name ~= '' then
    select(name) -- a stack need not have a file
  elseif #root.environments == 0 and not root.pulumi then
    roots.tell(('%s has one target: %s. Name others as environments in .planls.hcl.'):format(root.name, root.target))
  elseif name == '' then
    vim.ui.select(vim.list_extend(vim.deepcopy(root.environments), { '' }), {
      prompt = 'The environment to plan against',
      format_item = function(item)
        return item == '' and '(automatic)' or item == root.environment and item .. ' (in use)' or item
      end,
    }, select)
  elseif vim.list_contains(root.environments, name) then
    select(name)
  else
    roots.tell(('there is no environment %s. Choose from: %s'):format(name, table.concat(root.environments, ', ')), vim.log.levels.ERROR)
  end
end

--- Returns a subcommand that runs the user's CLI, and takes "cancel".
local function cli(name)
  local requests = {} -- by root
  local function run(root, argument)
    local running = requests[root.uri] and root.client.requests[requests[root.uri]]
    if argument == 'cancel' then
      return roots.tell((running and root.client:cancel_request(requests[root.uri]) and 'cancelled the %s' or 'no %s is running'):format(name))
    end
    for buf in pairs(root.client.attached_buffers) do
      if vim.bo[buf].modified then
        local file = vim.fn.fnamemodify(vim.api.nvim_buf_get_name(buf), ':.')
        return roots.tell(('%s plans the saved files: write %s first'):format(name, file), vim.log.levels.WARN)
      end
    end
    roots.tell(name .. 'ing…')
    requests[root.uri] = roots.execute(root, 'planls.' .. name, { root.uri }, roots.tell)
  end
  return {
    run = run,
    complete = function()
      return { 'cancel' }
    end,
  }
end

local function load(root, file)
  local path = file ~= '' and vim.fs.abspath(vim.fs.normalize((file:gsub('\\ ', ' ')))) or ''
  roots.execute(root, 'planls.loadPlan', { root.uri, path })
end

local subcommands = {
  base = { run = require('planls.base').select },
  changes = {
    run = require('planls.quickfix').fill,
    complete = function()
      return { 'all' }
    end,
  },
  env = {
    run = env,
    complete = function(_, root)
      return root and root.environments or {}
    end,
  },
  load = {
    run = load,
    complete = function(lead)
      return vim.fn.getcompletion(lead, 'file')
    end,
  },
  markdown = {
    run = function(root)
      roots.request(root, 'planls/markdown', { uri = root.uri }, function(text)
        local register = vim.fn.has('clipboard') == 1 and '+' or '"'
        vim.fn.setreg(register, text)
        roots.tell('copied the plan as Markdown to register ' .. register)
      end)
    end,
  },
  plan = { run = windows.plan },
  preview = cli('preview'),
  reload = {
    run = function(root)
      roots.execute(root, 'planls.reloadState', { root.uri })
    end,
  },
  toggle = { run = require('planls.hints').toggle, anywhere = true },
  trust = {
    run = function(root)
      roots.execute(root, 'planls.trust', { root.uri })
    end,
  },
  try = { run = units.try, complete = units.complete_not_planned },
  unit = { run = units.select, complete = units.complete_selectable },
  verify = cli('verify'),
  why = { run = why },
}

local names = vim.tbl_keys(subcommands)
table.sort(names)

--- @param line string what follows :Planls
function M.run(line)
  local name, argument = vim.trim(line):match('^(%S*)%s*(.*)$')
  local subcommand, root = subcommands[name == '' and 'plan' or name], roots.of(0)
  if not subcommand then
    roots.tell(('there is no subcommand %s. Choose from: %s'):format(name, table.concat(names, ', ')), vim.log.levels.ERROR)
  elseif root or subcommand.anywhere then
    subcommand.run(root, argument)
  else
    roots.tell('this buffer has no plan; see :checkhealth planls', vim.log.levels.WARN)
  end
end

--- @param line string the command line up to the cursor
function M.complete(lead, line)
  local name = line:match('Pl%a*%s+(%S+)%s')
  local subcommand = subcommands[name]
  local choices = not name and names or subcommand and subcommand.complete and subcommand.complete(lead, roots.of(0)) or {}
  return name == 'load' and choices or vim.tbl_filter(function(choice)
    return vim.startswith(choice, lead)
  end, choices)
end

return M
