vernier_test(vernier-example-tests SOURCES examples_test.cc LIBRARIES vernier_test_server)
add_dependencies(vernier-example-tests
                 vernier example-energy example-films example-kmeans example-nearby)
