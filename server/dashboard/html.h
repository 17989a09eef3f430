// Builds pages so that text from clients cannot become markup.

#ifndef WHITTLE_SERVER_DASHBOARD_HTML_H_
#define WHITTLE_SERVER_DASHBOARD_HTML_H_

#include <initializer_list>
#include <string>
#include <string_view>
#include <utility>

namespace whittle::server {

// A piece of a page. Text converts to it by being escaped; markup can come only
// from a string literal.
class Html {
 public:
  // Markup in which each {} stands for a piece. Attributes need double quotes.
  class Pattern {
   public:
    // NOLINTNEXTLINE(google-explicit-constructor)
    consteval Pattern(const char* markup) : markup_(markup) {}

   private:
    friend class Html;
    std::string_view markup_;
  };

  Html() = default;
  // NOLINTBEGIN(google-explicit-constructor): escaping is the safe default.
  Html(std::string_view text);
  Html(const std::string& text) : Html(std::string_view(text)) {}
  Html(const char* text) : Html(std::string_view(text)) {}
  // NOLINTEND(google-explicit-constructor)

  template <typename... Pieces>
  Html& Add(Pattern pattern, const Pieces&... pieces) {
    Fill(pattern.markup_, {Html(pieces)...});
    return *this;
  }

  const std::string& markup() const { return markup_; }

 private:
  void Fill(std::string_view pattern, std::initializer_list<Html> pieces);

  std::string markup_;
};

using UrlParameter = std::pair<std::string_view, std::string_view>;

// Adds the parameters that are not empty to a URL.
std::string WithParameters(std::string url,
                           std::initializer_list<UrlParameter> parameters);

// A whole page, with the dashboard's header and style.
std::string Document(std::string_view title, const Html& body);

}  // namespace whittle::server

#endif  // WHITTLE_SERVER_DASHBOARD_HTML_H_
