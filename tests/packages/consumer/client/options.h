#error "A project's own client/options.h took the place of Vernier's."
