/** Which of a person's variables reach agents and checks. */

export type Env = Record<string, string>;

/** In a check, names the data directory whose gate runs it. */
export const CHECK_VARIABLE = "WAYARI_CHECK";

const FORGE_TOKENS =
  /^(?:GH_TOKEN|GITHUB_TOKEN|GH_ENTERPRISE_TOKEN|GITHUB_ENTERPRISE_TOKEN|GITEA_TOKEN|FORGEJO_TOKEN)$/;

/** With one of these set, an agent CLI bills the vendor's API and not the person's subscription. */
export const API_KEYS = /^(?:ANTHROPIC_API_KEY|ANTHROPIC_AUTH_TOKEN|OPENAI_API_KEY|CODEX_API_KEY)$/;

/** What `git rev-parse --local-env-vars` names to pick a repository. They beat `-C`. */
export const GIT_LOCATION =
  /^GIT_(?:DIR|WORK_TREE|IMPLICIT_WORK_TREE|COMMON_DIR|INDEX_FILE|OBJECT_DIRECTORY|ALTERNATE_OBJECT_DIRECTORIES|CONFIG|CONFIG_PARAMETERS|GRAFT_FILE|NO_REPLACE_OBJECTS|REPLACE_REF_BASE|PREFIX|INTERNAL_SUPER_PREFIX|SHALLOW_FILE)$/;

/** Marks left by whatever started the command: an agent, tmux, an npm script, a test runner, a shell. */
const PARENT_MARKS = [
  /^(?:CLAUDECODE|AI_AGENT|CLAUDE_PID|CLAUDE_EFFORT|CLAUDE_PROJECT_DIR|CODEX_SANDBOX.*|CODEX_THREAD_ID)$/,
  /^CLAUDE_CODE_(?:CHILD_SESSION|CHILD_NOTES_DIR|SESSION_ID|SESSION_ATTENDED|ENTRYPOINT|EXECPATH|MESSAGING_SOCKET|MESSAGING_TOKEN|STARTER_READS_FOLDER_SETTINGS|PERSONS_COREDUMP_FILTER|SIMPLE|SAFE_MODE)$/,
  /^(?:TMUX|TMUX_PANE|TERM|COLUMNS|LINES|PWD|OLDPWD|SHLVL|_)$/,
  /^(?:npm_package_.*|npm_lifecycle_.*|npm_command|npm_config_(?:local_prefix|if_present)|INIT_CWD|NODE_TEST_CONTEXT|VITEST.*)$/,
  /^WAYARI_(?:CHANNEL|MEMBER|SEAT|TASK|SHIFT|CHECK|SLOT|PORT|TREE)$/,
  GIT_LOCATION,
];

/** Search paths and roots that would make a check load the code of the checkout that the person stood in. */
const CODE_PATHS =
  /^(?:PATH|NODE_PATH|PYTHONPATH|VIRTUAL_ENV|CONDA_PREFIX|UV_PROJECT_ENVIRONMENT|CARGO_TARGET_DIR|BUNDLE_GEMFILE|GOWORK)$/;

export function withoutNames(env: Env, pattern: RegExp): Env {
  return Object.fromEntries(Object.entries(env).filter(([name]) => !pattern.test(name)));
}

/** A Gitea token travels with the address that it is for, so that it is never sent to an earlier caller's server. */
export function forgeTokensIn(env: Env): Env {
  const isWanted = (name: string): boolean => FORGE_TOKENS.test(name) || /^(?:GITEA|FORGEJO)_URL$/.test(name);
  return Object.fromEntries(Object.entries(env).filter(([name]) => isWanted(name)));
}

/** How a program reaches one login's key agent and prompts. */
const LOGIN =
  /^(?:SSH_AUTH_SOCK|SSH_AGENT_PID|SSH_ASKPASS|GIT_ASKPASS|VSCODE_GIT_\w+|GPG_TTY|KRB5CCNAME|DISPLAY|WAYLAND_DISPLAY|XAUTHORITY|DBUS_SESSION_BUS_ADDRESS)$/;

/**
 * A channel outlasts the login that opened it, and then git can neither sign nor reach an ssh remote. This gives what a
 * caller has newer. A dock or an MCP server may have outlasted its own login, and then has nothing to give.
 */
export function newerLogin(held: Env, caller: Env, exists: (path: string) => boolean): Env {
  if (caller.SSH_AUTH_SOCK && !exists(caller.SSH_AUTH_SOCK)) return {};
  return Object.fromEntries(Object.entries(caller).filter(([name, value]) => LOGIN.test(name) && value !== held[name]));
}

/** The environment for work on a repository, less anything that points into `otherCheckout`. */
export function workEnvironment(env: Env, otherCheckout: string | null): Env {
  // A repository at the home directory holds every tool that the person installed.
  const foreign = otherCheckout === env.HOME ? null : otherCheckout;
  const pointsIn = (path: string): boolean => foreign !== null && (path === foreign || path.startsWith(`${foreign}/`));
  const kept: Env = {};
  for (const [name, value] of Object.entries(env)) {
    if (!/^[A-Za-z_]\w*$/.test(name) || FORGE_TOKENS.test(name) || PARENT_MARKS.some((mark) => mark.test(name)))
      continue;
    if (!CODE_PATHS.test(name)) {
      kept[name] = value;
      continue;
    }
    const paths = value.split(":").filter((path) => !pointsIn(path));
    if (paths.length > 0) kept[name] = paths.join(":");
  }
  return kept;
}

const FIRST_PORT = 20_000;
const PORTS_PER_SLOT = 10;
/** Keeps every port below the range that Linux hands to outgoing connections. */
const SLOTS_WITH_PORTS = 1200;

/** Adds a checkout's slot, its ports and the repository's own variables, which may use `$NAME` and `${NAME}`. */
export function checkoutEnvironment(
  env: Env,
  slot: number,
  declared: Record<string, string | number | boolean> = {},
): Env {
  const result: Env = {
    ...env,
    WAYARI_SLOT: String(slot),
    WAYARI_PORT: String(FIRST_PORT + (slot % SLOTS_WITH_PORTS) * PORTS_PER_SLOT),
  };
  for (const [name, value] of Object.entries(declared)) {
    result[name] = String(value).replace(
      /\$(?:\{(\w+)\}|(WAYARI_SLOT|WAYARI_PORT|\w+))/g,
      (whole, braced?: string, bare?: string) => result[braced ?? bare ?? ""] ?? whole,
    );
  }
  return result;
}
