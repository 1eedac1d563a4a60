if vim.g.loaded_planls then
  return
end
vim.g.loaded_planls = true

if vim.fn.has('nvim-0.11') == 0 then
  vim.notify('planls needs Neovim 0.11 or later', vim.log.levels.WARN)
  return
end

vim.api.nvim_create_user_command('Planls', function(command)
  require('planls.commands').run(command.args)
end, {
  nargs = '*',
  desc = 'The live Terraform plan',
  complete = function(lead, line, column)
    return require('planls.commands').complete(lead, line:sub(1, column))
  end,
})

vim.lsp.enable('planls')
