#include "server/dashboard/html.h"

#include "absl/strings/ascii.h"
#include "absl/strings/match.h"
#include "absl/strings/str_cat.h"
#include "absl/strings/str_format.h"
#include "absl/strings/str_replace.h"

namespace whittle::server {
namespace {

constexpr char kPage[] = R"(<!doctype html>
<html lang="en">
<meta charset="utf-8">
<meta name="viewport" content="width=device-width, initial-scale=1">
<link rel="icon" href="data:,">
<title>{} · Whittle</title>
<style>
:root {
  color-scheme: light dark;
  --ink: #1c2430; --faint: #5f6b7a; --rule: #dde2e8; --paper: #fff; --panel: #f5f7f9;
  --line: #2563b8; --grew: #c62828; --accepted: #a86400; --shrank: #1b7a43;
}
@media (prefers-color-scheme: dark) {
  :root {
    --ink: #e3e8ee; --faint: #9aa6b4; --rule: #323b46; --paper: #14181d; --panel: #1d232b;
    --line: #6ea8fe; --grew: #ff7b72; --accepted: #e3b341; --shrank: #56d38a;
  }
}
body { margin: 0 auto; max-width: 72rem; padding: 1rem 1.5rem 3rem; background: var(--paper);
  color: var(--ink); font: 15px/1.5 system-ui, sans-serif; }
header a { color: var(--faint); font-weight: 600; }
h1 { margin: .6rem 0 0; font-size: 1.5rem; overflow-wrap: anywhere; }
h2 { margin: 1.8rem 0 .3rem; font-size: 1.1rem; }
a { color: var(--line); text-decoration: none; }
a:hover { text-decoration: underline; }
table { width: 100%; margin: .5rem 0; border-collapse: collapse; }
th, td { padding: .3rem .6rem; border-bottom: 1px solid var(--rule); text-align: left;
  vertical-align: top; white-space: nowrap; }
th { color: var(--faint); font-weight: 500; }
td.text { white-space: normal; overflow-wrap: anywhere; }
.number { text-align: right; font-variant-numeric: tabular-nums; }
pre { padding: 1rem; overflow-x: auto; background: var(--panel); font-size: 13px; }
.faint { margin: .2rem 0; color: var(--faint); }
.grew { color: var(--grew); }
.accepted { color: var(--accepted); }
.shrank { color: var(--shrank); }
.level { color: var(--faint); }
svg { width: 100%; }
svg text { fill: var(--faint); font-size: 12px; }
svg line { stroke: var(--rule); }
svg polyline { fill: none; stroke: var(--line); stroke-width: 1.5; }
svg .mark { fill: currentColor; }
svg rect { fill: transparent; }
svg a:hover rect { fill: #8882; }
</style>
<header><a href="/">Whittle sizes</a></header>
<main>{}</main>
</html>
)";

}  // namespace

Html::Html(std::string_view text)
    : markup_(absl::StrReplaceAll(
          text,
          {{"&", "&amp;"}, {"<", "&lt;"}, {">", "&gt;"}, {"\"", "&quot;"}})) {}

void Html::Fill(std::string_view pattern, std::initializer_list<Html> pieces) {
  for (const Html& piece : pieces) {
    const size_t hole = pattern.find("{}");
    if (hole == std::string_view::npos) break;
    absl::StrAppend(&markup_, pattern.substr(0, hole), piece.markup_);
    pattern.remove_prefix(hole + 2);
  }
  markup_ += pattern;
}

std::string WithParameters(std::string url,
                           std::initializer_list<UrlParameter> parameters) {
  for (const auto& [key, value] : parameters) {
    if (value.empty()) continue;
    absl::StrAppend(&url, absl::StrContains(url, '?') ? "&" : "?", key, "=");
    for (const unsigned char byte : value) {
      if (absl::ascii_isalnum(byte) || absl::StrContains("-._/:", byte)) {
        url += static_cast<char>(byte);
      } else {
        absl::StrAppendFormat(&url, "%%%02X", byte);
      }
    }
  }
  return url;
}

std::string Document(std::string_view title, const Html& body) {
  return Html().Add(kPage, title, body).markup();
}

}  // namespace whittle::server
