vernier_test(vernier-client-tests
  SOURCES client_answers_test.cc client_ids_test.cc client_mock_test.cc client_replicas_test.cc
          client_security_test.cc client_test.cc values_test.cc
  LIBRARIES vernier_client vernier_test_certificates vernier_test_server)

vernier_test(vernier-bench-tests SOURCES bench_test.cc LIBRARIES vernier_bench vernier_proto)
