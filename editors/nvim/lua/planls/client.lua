-- Joins a client that has started to the editor. It uses autocommands, since a user's own on_attach
-- would replace one of ours.
--
-- Nothing is sent to a client that is_stopped(). Timers and callbacks still run while Neovim quits,
-- and a write to a server that has exited then kills Neovim with SIGPIPE.
local hints = require('planls.hints')
local lenses = require('planls.lenses')

local M = {}

function M.on_init(client)
  require('planls.highlights').define()
  hints.on_init(client)

  local group = vim.api.nvim_create_augroup('planls.client.' .. client.id, {})
  local function on(event, callback, pattern)
    vim.api.nvim_create_autocmd(event, { group = group, pattern = pattern, callback = callback })
  end
  on('LspAttach', function(args)
    if args.data.client_id == client.id then
      hints.attach(client, args.buf)
      lenses.attach(client, args.buf)
    end
  end)
  on('LspDetach', function(args)
    if args.data.client_id == client.id then
      hints.detach(args.buf)
    end
  end)
  on('User', function(args)
    if args.data.client_id == client.id then
      hints.refresh_all(client)
      require('planls.units').restore(client)
      require('planls.base').restore(client)
    end
  end, 'PlanlsStatus')
  on({ 'WinScrolled', 'BufEnter' }, function()
    hints.say_view(client)
  end)
  on('WinResized', function()
    hints.refresh_all(client) -- another part of each may fit
  end)
  on({ 'FocusGained', 'TermLeave', 'TermClose' }, function()
    if not client:is_stopped() then
      client:notify('planls/focus', vim.empty_dict()) -- remote state may have grown old
    end
  end)
  on('BufWinEnter', function(args)
    if vim.bo[args.buf].buftype == 'nofile' then
      vim.schedule(function()
        require('planls.hover').colour(client, args.buf)
      end)
    end
  end)
end

function M.on_exit(_, _, client_id)
  vim.schedule(function()
    require('planls.roots').forget(client_id)
    vim.schedule(function() -- after Neovim has detached the buffers
      vim.api.nvim_del_augroup_by_id(vim.api.nvim_create_augroup('planls.client.' .. client_id, {}))
    end)
  end)
end

return M
