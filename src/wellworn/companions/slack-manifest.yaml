display_information:
  name: Wellworn
  description: Finds conversations worth joining, and remembers your corrections.
features:
  bot_user:
    display_name: wellworn
    always_online: false
oauth_config:
  scopes:
    bot:
      - app_mentions:read
      - chat:write
settings:
  event_subscriptions:
    bot_events:
      - app_mention
  socket_mode_enabled: true
  org_deploy_enabled: false
  token_rotation_enabled: false
