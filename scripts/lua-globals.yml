# For selene.
globals:
  # What Redis gives a script, and what `clock.lua` and `wire.rs` put before it.
  ARGV: { any: true }
  KEYS: { any: true }
  redis: { any: true }
  struct: { any: true }
  now: { property: read-only }
  slack: { property: read-only }
  kinds: { any: true }
  # What wrk gives a script.
  wrk: { any: true }
