# Ebbgate in front of an API, for the file provider. With a gateway token in EBBGATE_TOKEN:
#   traefik --entrypoints.web.address=127.0.0.1:8080 --providers.file.filename=traefik-routes.yml
# Do not name it traefik.yml: Traefik would take it for its own settings.
http:
  routers:
    api:
      rule: PathPrefix(`/`)
      service: api
      middlewares: [ebbgate-token, ebbgate, ebbgate-no-token]

  middlewares:
    ebbgate-token:
      headers:
        customRequestHeaders:
          X-Ebbgate-Token: '{{ env "EBBGATE_TOKEN" }}'
          X-Ebbgate-Scopes: ""
    ebbgate:
      forwardAuth:
        address: http://127.0.0.1:8429/v1/forward-auth
        trustForwardHeader: false
        maxResponseBodySize: 65536
        authResponseHeaders: [X-Ebbgate-Tenant, X-Ebbgate-Key-Id, RateLimit, RateLimit-Policy]
    ebbgate-no-token:
      headers:
        customRequestHeaders:
          X-Ebbgate-Token: ""

  # Your API.
  services:
    api:
      loadBalancer:
        servers:
          - url: http://127.0.0.1:3000
