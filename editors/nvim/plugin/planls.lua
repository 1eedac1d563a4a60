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

-- Neovim offers a buffer to language servers only once it has a type, and knows none for these.
vim.api.nvim_create_autocmd('BufWinEnter', {
  group = vim.api.nvim_create_augroup('planls.templates', {}),
  pattern = '*.tftpl',
  nested = true,
  callback = function(args)
    if vim.bo[args.buf].filetype == '' then
      vim.bo[args.buf].filetype = 'terraform-template'
    end
  end,
})

vim.lsp.enable('planls')
