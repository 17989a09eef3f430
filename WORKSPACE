workspace(name = "whittle")

load("//third_party:repositories.bzl", "whittle_repositories")

whittle_repositories()

load("//tests/docs:examples_repository.bzl", "examples_repository")

examples_repository()

load("//examples:pretrained.bzl", "pretrained_repositories")

pretrained_repositories()
