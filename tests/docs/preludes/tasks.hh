struct Image {};
extern std::string path;
Image load_image(const std::string& path);
int count_faces(const Image& image);
std::string read_title();

extern PTL::Future<void> compiled, generated;
void link_program();

extern int iteration_count, tile_count;
void relax_tile(int tile);
void exchange_borders();

void log_error(std::string_view origin, const std::exception_ptr& exception);
