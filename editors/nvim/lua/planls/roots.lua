-- What each server last said of its roots, and requests about one of them.
local M = {}

--- By the id of a client.
local reported = {}

local function announce(client_id)
  vim.api.nvim_exec_autocmds('User', { pattern = 'PlanlsStatus', modeline = false, data = { client_id = client_id } })
  vim.cmd.redrawstatus({ bang = true })
end

function M.on_status(_, params, ctx)
  for _, root in ipairs(params.roots) do
    root.client = vim.lsp.get_client_by_id(ctx.client_id)
  end
  reported[ctx.client_id] = params.roots
  announce(ctx.client_id)
end

function M.forget(client_id)
  reported[client_id] = nil
  announce(client_id)
end

function M.all()
  local all = {}
  for _, roots in pairs(reported) do
    vim.list_extend(all, roots)
  end
  return all
end

function M.named(uri)
  return vim.iter(M.all()):find(function(root)
    return root.uri == uri
  end)
end

--- The root that a buffer belongs to, or that a window of this plugin's is about.
function M.of(buf)
  local uri = vim.uri_from_bufnr(buf)
  return M.named(vim.b[buf].planls_root) or vim.iter(M.all()):find(function(root)
    return vim.list_contains(root.documents, uri)
  end)
end

function M.tell(message, level)
  vim.notify('planls: ' .. message, level or vim.log.levels.INFO)
end

--- Sends a request. A failure is shown to the user, and a null result is passed on as nil.
--- @return integer? the request's id
function M.request(root, method, params, on_result)
  local sent, id = root.client:request(method, params, function(err, result)
    if err then
      M.tell(err.message, vim.log.levels.ERROR)
    elseif on_result then
      on_result(result ~= vim.NIL and result or nil)
    end
  end)
  if not sent then
    M.tell('the server is not running; see :checkhealth planls', vim.log.levels.ERROR)
  end
  return id
end

function M.execute(root, command, arguments, on_result)
  return M.request(root, 'workspace/executeCommand', { command = command, arguments = arguments }, on_result)
end

return M
