# REST and gRPC on one port, in front of the servers' gRPC listeners. The URLs come from the
# descriptor set. `run` replaces the lines marked with its name.
static_resources:
  listeners:
    - name: tablecheck
      address:
        socket_address: {address: 127.0.0.1, port_value: 8081}  # run: listen
      # Otherwise a second gateway would silently share the port.
      enable_reuse_port: false
      filter_chains:
        - filters:
            - name: envoy.filters.network.http_connection_manager
              typed_config:
                "@type": type.googleapis.com/envoy.extensions.filters.network.http_connection_manager.v3.HttpConnectionManager
                stat_prefix: tablecheck
                use_remote_address: true
                preserve_external_request_id: true
                always_set_request_id_in_response: true
                max_request_headers_kb: 16
                request_headers_timeout: 10s
                common_http_protocol_options: {idle_timeout: 60s}
                http_protocol_options: {accept_http_10: true, default_host_for_http_10: tablecheck}

                route_config:
                  virtual_hosts:
                    - name: tablecheck
                      domains: ["*"]
                      include_attempt_count_in_response: true
                      # A call is retried only if all of it fits here. A strict tool takes 8 MiB.
                      request_body_buffer_limit: 8400000
                      # No call changes anything, so any can be repeated. A busy server's refusal is
                      # passed on, as repeating it would add to the load.
                      retry_policy:
                        retry_on: connect-failure,refused-stream,reset,unavailable
                        num_retries: 3
                        host_selection_retry_max_attempts: 5
                        retry_host_predicate:
                          - name: envoy.retry_host_predicates.previous_hosts
                            typed_config:
                              "@type": type.googleapis.com/envoy.extensions.retry.host.previous_hosts.v3.PreviousHostsPredicate
                      routes:
                        # A check can stream for hours, so only the caller's deadline applies.
                        - name: grpc
                          match:
                            safe_regex: {regex: '/(tablecheck|grpc)\..*'}
                            grpc: {}
                          route: {cluster: servers, timeout: 0s}
                          typed_per_filter_config:
                            rest: &disabled
                              "@type": type.googleapis.com/envoy.config.route.v3.FilterConfig
                              disabled: true
                            transcoder: *disabled
                        # The tools that take 64 MiB. A server may queue such a call for minutes.
                        - name: large
                          match:
                            safe_regex: {regex: '/v1/tools/table-(audit|query-check|report-check)/.*'}
                          route: {cluster: servers, timeout: 600s, idle_timeout: 600s}
                          request_body_buffer_limit: 67200000
                          metadata:
                            filter_metadata:
                              rest: {max_input_bytes: 67108864, accept_encoding: gzip}
                          typed_per_filter_config:
                            transcoder:
                              "@type": type.googleapis.com/envoy.extensions.filters.http.grpc_json_transcoder.v3.GrpcJsonTranscoder
                              proto_descriptor: bazel-bin/proto/tablecheck.binpb  # run: descriptors
                              services: [tablecheck.v1.TableCheckService]
                              match_incoming_request_route: true
                              convert_grpc_status: true
                              print_options: {preserve_proto_field_names: true}
                              request_validation_options:
                                reject_unknown_method: true
                                reject_unknown_query_parameters: true
                              max_request_body_size: 67108864
                              max_response_body_size: 268435456
                        - name: rest
                          match: {prefix: /}
                          metadata:
                            filter_metadata:
                              rest: {max_input_bytes: 1048576, accept_encoding: identity}
                          route: {cluster: servers, timeout: 30s, idle_timeout: 60s}

                # Marks the replies that Envoy makes itself, for rest.lua to put in the envelope.
                local_reply_config:
                  mappers:
                    - filter:
                        status_code_filter:
                          comparison: {op: GE, value: {default_value: 200, runtime_key: unused}}
                      headers_to_add:
                        - header: {key: x-gateway-status, value: "%RESPONSE_CODE%"}

                http_filters:
                  - name: rest
                    typed_config:
                      "@type": type.googleapis.com/envoy.extensions.filters.http.lua.v3.Lua
                      default_source_code: {filename: server/gateway/rest.lua}
                  - name: healthz
                    typed_config:
                      "@type": type.googleapis.com/envoy.extensions.filters.http.health_check.v3.HealthCheck
                      pass_through_mode: false
                      cluster_min_healthy_percentages: {servers: {value: 1}}
                      headers: [{name: ":path", string_match: {exact: /healthz}}]
                  - name: transcoder
                    typed_config:
                      "@type": type.googleapis.com/envoy.extensions.filters.http.grpc_json_transcoder.v3.GrpcJsonTranscoder
                      proto_descriptor: bazel-bin/proto/tablecheck.binpb  # run: descriptors
                      services: [tablecheck.v1.TableCheckService]
                      match_incoming_request_route: true
                      convert_grpc_status: true
                      print_options: {preserve_proto_field_names: true}
                      request_validation_options:
                        reject_unknown_method: true
                        reject_unknown_query_parameters: true
                      max_request_body_size: 1048576
                      # A reply can repeat a long key many times.
                      max_response_body_size: 268435456
                  - name: router
                    typed_config:
                      "@type": type.googleapis.com/envoy.extensions.filters.http.router.v3.Router

  clusters:
    - name: servers
      # Every address of a name is a replica, as with a headless Service in Kubernetes.
      type: STRICT_DNS
      dns_lookup_family: V4_PREFERRED
      connect_timeout: 1s
      # LEAST_REQUEST favors a server that has just died, and can spend every retry on the dead.
      lb_policy: ROUND_ROBIN
      load_assignment:
        cluster_name: servers
        endpoints:
          - lb_endpoints:
              - endpoint: {address: {socket_address: {address: 127.0.0.1, port_value: 50051}}}  # run: server
      typed_extension_protocol_options:
        envoy.extensions.upstreams.http.v3.HttpProtocolOptions:
          "@type": type.googleapis.com/envoy.extensions.upstreams.http.v3.HttpProtocolOptions
          explicit_http_config: {http2_protocol_options: {}}
      common_lb_config:
        # By default Envoy goes back to calling dead servers once half of them are dead.
        healthy_panic_threshold: {value: 0}
        # By default calls follow a change of health up to a second after /healthz does.
        update_merge_window: 0s
      # By default it retries three calls at a time, and fails the rest of a dead server's calls.
      circuit_breakers: {thresholds: [{max_retries: 1024}]}
      health_checks:
        - grpc_health_check: {service_name: tablecheck.v1.TableCheckService}
          interval: 1s
          # By default a server that starts after the gateway would wait a minute to be noticed.
          no_traffic_interval: 1s
          timeout: 2s
          unhealthy_threshold: 2
          healthy_threshold: 1

overload_manager:
  resource_monitors:
    - name: envoy.resource_monitors.global_downstream_max_connections
      typed_config:
        "@type": type.googleapis.com/envoy.extensions.resource_monitors.downstream_connections.v3.DownstreamConnectionsConfig
        max_active_downstream_connections: 4096
