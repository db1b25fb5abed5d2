// Makes certificates for tests.
#pragma once

#include <chrono>
#include <string>

namespace vernier::test {

// In PEM form.
struct Identity {
  std::string certificate;
  std::string key;
};

// A certificate authority with a new key, which nothing else trusts.
class Authority {
 public:
  Authority();

  const std::string& certificate() const { return own_.certificate; }

  // For a server or a client. `names` are as in OpenSSL's subjectAltName. With a negative
  // `lifetime`, it has expired.
  Identity Issue(const std::string& names = "DNS:localhost,IP:127.0.0.1,IP:::1",
                 std::chrono::seconds lifetime = std::chrono::days(1)) const;

 private:
  Identity own_;
};

}  // namespace vernier::test
