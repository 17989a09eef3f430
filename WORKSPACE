workspace(name = "whittle")

load("//third_party:repositories.bzl", "whittle_repositories")

whittle_repositories()
