/** Files and folders whose content the owner's own programs run, outside the sandbox, wherever they lie. */
export const RUN_BY_OTHERS: readonly string[] =
  `.git/hooks .git/config .git/config.worktree .git/commondir .gitconfig
  .bashrc .bash_profile .bash_login .bash_logout .bash_aliases .profile .zshrc .zshenv .zprofile .zlogin .zlogout
  .envrc .mcp.json .vscode .ssh
  .config/git .config/fish .config/systemd .config/autostart .local/bin .cargo/bin .nvm .pyenv`.split(/\s+/);

/** The same, for names that mean so only in the home folder. */
export const RUN_FROM_HOME: readonly string[] =
  `.bashrc.d .bash_completion .inputrc .kshrc .cshrc .tcshrc .login .oh-my-zsh .config/zsh .config/nushell
  .local/share/bash-completion .config/direnv .direnvrc .local/share/direnv .config/mise .tmux.conf .config/tmux
  .xprofile .xinitrc .xsession .xsessionrc .pam_environment .config/environment.d .config/plasma-workspace
  .config/i3 .config/sway .config/hypr .local/share/applications .local/share/systemd .local/share/dbus-1
  Library/LaunchAgents .vimrc .vim .config/nvim .local/share/nvim .emacs .emacs.d .config/Code/User
  .npmrc .yarnrc .yarnrc.yml .config/pip .pip .cargo/env .cargo/config .cargo/config.toml .gradle/init.d
  .hgrc .config/gh .aws/config .kube/config .docker/config.json .docker/cli-plugins .gnupg
  .claude.json .claude/hooks .codex/config.toml .cursor/mcp.json
  bin go/bin .rbenv .asdf .volta .sdkman .rustup .bun/bin .deno/bin .local/pipx .local/share/pipx`.split(
    /\s+/,
  );
