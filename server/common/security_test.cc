// The rules about other addresses than loopback, which no test listens on.

#include "server/common/security.h"

#include "gtest/gtest.h"

namespace whittle::server {
namespace {

bool Allowed(const char* address, const SecurityFiles& files) {
  return CheckSafeToListen(Address::Parse(address).value(), files).ok();
}

TEST(SecurityTest, LoopbackNeedsNothing) {
  for (const char* address : {"127.0.0.1:1", "127.8.9.1:0", "localhost:1",
                              "LocalHost:1", "[::1]:1"}) {
    EXPECT_TRUE(Allowed(address, {})) << address;
  }
}

TEST(SecurityTest, AnyOtherAddressNeedsEveryFile) {
  const SecurityFiles all = {"cert", "key", "read", "write"};
  for (const char* address :
       {"0.0.0.0:1", "[::]:1", "192.0.2.1:1", "sizes.example:1", "0:1",
        "127.0.0.1.example:1", "localhost.example:1"}) {
    EXPECT_TRUE(Allowed(address, all)) << address;
    for (const auto file :
         {&SecurityFiles::certificate, &SecurityFiles::private_key,
          &SecurityFiles::read_tokens, &SecurityFiles::write_tokens}) {
      SecurityFiles some = all;
      (some.*file).clear();
      EXPECT_FALSE(Allowed(address, some)) << address;
    }
  }
}

TEST(AddressTest, PrintsWhatItRead) {
  for (const char* text : {"127.0.0.1:80", "[::1]:65535", "sizes.example:0"})
    EXPECT_EQ(Address::Parse(text)->ToString(), text);
}

TEST(AddressTest, RefusesWhatIsNotHostAndPort) {
  for (const char* text : {"", "7470", ":7470", "host", "host:", "host:65536",
                           "host:-1", "::1:80", "http://util:80", "unix:/a"}) {
    EXPECT_FALSE(Address::Parse(text).ok()) << text;
  }
}

}  // namespace
}  // namespace whittle::server
