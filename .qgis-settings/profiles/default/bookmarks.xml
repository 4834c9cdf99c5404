<Bookmarks/>
